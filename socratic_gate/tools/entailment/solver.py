"""A SAT solver: unit propagation, then a bounded search with clause learning, then a decision diagram."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Set

from socratic_gate.tools.entailment.clauses import Clause, Clauses
from socratic_gate.tools.entailment.elimination import Contradiction, eliminate

# The conflicts that the search may meet in one component before that goes to the diagram.
PATIENCE = 500
# A conflict can cost a pass over the component, so one of n clauses gets at most _EFFORT / n of them.
_EFFORT = 2_000_000

_GUESS = -1


class Solver:
    """A model is the set of variables that are true."""

    def __init__(self, problem: Clauses, limit: int, patience: int) -> None:
        self._limit, self._patience = limit, patience
        self._atoms = set(problem.atoms.values())
        self._clauses: list[Clause] = []
        self._occurrences: defaultdict[int, list[int]] = defaultdict(list)
        # For each clause, how many of its literals are not false.
        self._open: list[int] = []
        # The true literals in the order that they were set, each with the clause that forced it.
        self._true: dict[int, int] = {}
        self._forced: deque[tuple[int, int]] = deque()
        self._learnt_from: dict[int, list[int]] = {}
        for clause in problem.clauses:
            self._add(clause)
        # How many of the true literals rest on no guess.
        self._settled = 0

    def model(self) -> set[int]:
        """Raises Contradiction or TooLarge."""
        if () in self._clauses:
            raise Contradiction([self._clauses.index(())])
        return self._solve(None)

    def model_with(self, literal: int, known: Set[int]) -> set[int]:
        """Adds a literal for good. Components that it leaves alone keep their values from `known`, the last model."""
        self._undo(self._settled)
        if -literal in self._true:
            raise self._contradiction([self._true[-literal]])
        self._add((literal,))
        return self._solve(known)

    def _solve(self, known: Set[int] | None) -> set[int]:
        if (conflict := self._propagate()) is not None:
            raise self._contradiction([conflict])
        self._settled = len(self._true)
        model = set(known or ())
        for component in list(self._components()):
            if known is not None and all(_satisfies(known, clause) for clause in component.values()):
                continue
            if not self._search(component):
                try:
                    values = eliminate(component, self._limit)
                except Contradiction as found:
                    raise self._contradiction(found.clauses) from None
                model.difference_update(values)
                model.update(variable for variable, value in values.items() if value)
        model.difference_update(-literal for literal in self._true)
        model.update(literal for literal in self._true if literal > 0)
        return model

    def _add(self, clause: Clause) -> None:
        number = len(self._clauses)
        self._clauses.append(clause)
        left = []
        for literal in clause:
            self._occurrences[literal].append(number)
            if -literal not in self._true:
                left.append(literal)
        self._open.append(len(left))
        if len(left) == 1:
            self._forced.append((left[0], number))

    def _propagate(self) -> int | None:
        """Unit propagation: sets the one open literal of each unit clause. Gives the clause in conflict, if any."""
        true, forced, still_open = self._true, self._forced, self._open
        while forced:
            literal, reason = forced.popleft()
            if -literal in true:
                forced.clear()
                return reason
            if literal not in true:
                true[literal] = reason
                for number in self._occurrences.get(-literal, ()):
                    still_open[number] -= 1
                    if still_open[number] == 1:
                        forced.extend([(last, number) for last in self._clauses[number] if -last not in true])
        return None

    def _undo(self, kept: int) -> None:
        while len(self._true) > kept:
            for number in self._occurrences.get(-self._true.popitem()[0], ()):
                self._open[number] += 1

    def _components(self) -> Iterator[dict[int, Clause]]:
        """What is left of the clauses that are not yet true, in groups that share no variable."""
        true = self._true.keys()
        left = {
            number: tuple([literal for literal in clause if -literal not in true])
            for number, clause in enumerate(self._clauses)
            if true.isdisjoint(clause)
        }
        seen = set()
        for start in list(left):
            if start not in left:
                continue
            component = [(start, left.pop(start))]
            for _, clause in component:
                for variable in map(abs, clause):
                    if variable not in seen:
                        seen.add(variable)
                        near = self._occurrences[variable] + self._occurrences[-variable]
                        component += [(number, left.pop(number)) for number in near if number in left]
            yield dict(component)

    def _search(self, component: dict[int, Clause]) -> bool:
        """Tries "false" for each variable in turn, which solves Horn clauses with no conflict. False if it gives up."""
        uses = Counter(abs(literal) for clause in component.values() for literal in clause)
        # The busiest atoms first. The helper variables follow from the atoms.
        order = sorted(uses, key=lambda variable: (variable not in self._atoms, -uses[variable]))
        patience = min(self._patience, _EFFORT // len(component))
        start = len(self._true)
        # For each guess, how many literals were set before it, and its place in the order.
        made: dict[int, tuple[int, int]] = {}
        place = conflicts = 0
        while conflicts < patience:
            if (conflict := self._propagate()) is not None:
                conflicts += 1
                used, guesses = self._trace([conflict])
                if not guesses:
                    raise self._contradiction(used)
                # Backjump to the second latest guess in the conflict, where the learnt clause is a unit clause.
                blamed = set(guesses)
                blamed.remove(max(guesses, key=made.__getitem__))
                while made and next(reversed(made)) not in blamed:
                    kept, place = made.popitem()[1]
                    self._undo(kept)
                self._learnt_from[len(self._clauses)] = used
                self._add(tuple(-guess for guess in guesses))
            elif place == len(order):
                return True
            else:
                variable = order[place]
                if variable not in self._true and -variable not in self._true:
                    made[-variable] = len(self._true), place
                    self._forced.append((-variable, _GUESS))
                place += 1
        self._forced.clear()
        self._undo(start)
        return False

    def _trace(self, clauses: list[int]) -> tuple[list[int], list[int]]:
        """These clauses with the reasons why their literals are false, and the guesses that those rest on."""
        used, guesses, seen = list(clauses), [], set()
        for number in used:
            for literal in self._clauses[number]:
                if -literal in self._true and literal not in seen:
                    seen.add(literal)
                    if (reason := self._true[-literal]) == _GUESS:
                        guesses.append(-literal)
                    else:
                        used.append(reason)
        return used, guesses

    def _contradiction(self, clauses: list[int]) -> Contradiction:
        waiting, used = self._trace(clauses)[0], set()
        while waiting:
            if (number := waiting.pop()) not in used:
                used.add(number)
                waiting += self._learnt_from.get(number, ())
        return Contradiction(sorted(used))


def _satisfies(model: Set[int], clause: Clause) -> bool:
    return any((abs(literal) in model) == (literal > 0) for literal in clause)
