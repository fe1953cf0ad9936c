"""The least that a SAT solver's binding needs for problems whose premises are literals or `(a & b) -> c`."""

import json
import sys

import pycosat

OUTCOMES = {
    (True, False): "entailed",
    (False, True): "refuted",
    (True, True): "unknown",
    (False, False): "inconsistent",
}


def literal(text: str, atoms: dict[str, int]) -> int:
    text = text.strip("() ")
    number = atoms.setdefault(text.lstrip("~"), len(atoms) + 1)
    return -number if text.startswith("~") else number


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as lines:
        for problem in map(json.loads, lines):
            atoms: dict[str, int] = {}
            clauses = []
            for premise in problem["premises"]:
                body, _, head = premise.rpartition("->")
                clauses.append([literal(head, atoms), *(-literal(each, atoms) for each in body.split("&") if each)])
            query = literal(problem["query"], atoms)
            outcome = OUTCOMES[tuple(pycosat.solve([*clauses, [side]]) != "UNSAT" for side in (query, -query))]
            if outcome != problem.get("gold", outcome):
                sys.exit(f"{problem.get('id')}: {outcome} is not the gold answer")
            print(outcome)


if __name__ == "__main__":
    main()
