"""Formulas as clauses, by Tseitin's encoding. A literal is a variable's number, negative for its negation."""

from __future__ import annotations

# Postfix: atoms, `true`, `false`, and the operators `~ & | -> <->`. Being flat, it is never walked by recursion.
Formula = tuple[str, ...]
Clause = tuple[int, ...]
# "Some of these literals holds" if the flag is set, else "none does": a run of one connective stays one list.
_LiteralGroup = tuple[bool, list[int]]


class Clauses:
    def __init__(self) -> None:
        self.atoms: dict[str, int] = {}
        self.variables = 0
        self.clauses: list[Clause] = []
        # The premise that asserts each clause. Those that only define a helper variable have none.
        self.premises: dict[int, int] = {}

    def assume(self, formula: Formula, premise: int) -> None:
        some, literals = self._group(formula)
        for clause in [literals] if some else [[-literal] for literal in literals]:
            self.premises[len(self.clauses)] = premise
            self._add(clause)

    def literal(self, formula: Formula) -> int:
        """A literal that is true exactly when the formula is."""
        return self._name(self._group(formula))

    def _group(self, formula: Formula) -> _LiteralGroup:
        stack: list[_LiteralGroup] = []
        for symbol in formula:
            if symbol in self.atoms:
                stack.append((True, [self.atoms[symbol]]))
            elif symbol == "~":
                some, literals = stack.pop()
                stack.append((not some, literals))
            elif symbol in ("&", "|", "->"):
                right, left = stack.pop(), stack.pop()
                # `a -> b` is `~a | b`, and `a & b` is `~(~a | ~b)`.
                first, second = self._choices(left, symbol == "|"), self._choices(right, symbol != "&")
                if len(first) < len(second):
                    first, second = second, first
                first += second
                stack.append((symbol != "&", first))
            elif symbol == "<->":
                a, b, same = self._name(stack.pop()), self._name(stack.pop()), self._fresh()
                for clause in ([-same, -a, b], [-same, a, -b], [same, a, b], [same, -a, -b]):
                    self._add(clause)
                stack.append((True, [same]))
            elif symbol in ("true", "false"):
                stack.append((symbol == "false", []))
            else:
                self.atoms[symbol] = self._fresh()
                stack.append((True, [self.variables]))
        return stack.pop()

    def _choices(self, group: _LiteralGroup, value: bool) -> list[int]:
        """Literals of which one holds exactly when the group has this value."""
        some, literals = group
        return literals if some == value else [self._name((False, literals))]

    def _name(self, group: _LiteralGroup) -> int:
        some, literals = group
        if len(literals) == 1:
            name = literals[0]
        else:
            name = self._fresh()
            self._add([-name, *literals])
            for literal in literals:
                self._add([name, -literal])
        return name if some else -name

    def _fresh(self) -> int:
        self.variables += 1
        return self.variables

    def _add(self, literals: list[int]) -> None:
        self.clauses.append(tuple(dict.fromkeys(literals)))
