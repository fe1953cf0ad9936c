"""What `find_code` looks for: a pattern, or one of ast-grep's rules as a mapping, made of patterns that are ours."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from socratic_gate.errors import TextError, nearest
from socratic_gate.syntax.code.parsing import has_kind, parse
from socratic_gate.syntax.code.patterns import VARIABLE, Captures, CodePattern, spelling
from socratic_gate.syntax.code.samples import DIALECTS, pattern_for
from socratic_gate.syntax.code.tree import CodeNode, in_source_order
from socratic_gate.syntax.regex import compile_regex

_RELATIONS = ("inside", "has", "precedes", "follows")
# In the order in which they are tried, so that a variable is first given its value by the pattern.
_RULE_KEYS = ("kind", "pattern", "regex", "nthChild", "range", "all", "any", *_RELATIONS, "not", "matches")
_WHOLE_KEYS = ("rule", "constraints", "utils")

# A rule, once `check_query` has passed it.
_Rule = Mapping[str, Any]


def check_query(query: object) -> None:
    """Raises TextError for what is wrong in any language."""
    if not isinstance(query, dict) or "rule" not in query:
        _check_rule(query, ())
        return
    _check_keys(query, _WHOLE_KEYS)
    utils, constraints = (_mapping(query.get(key, {}), key) for key in ("utils", "constraints"))
    for rule in (query["rule"], *constraints.values()):
        _check_rule(rule, utils)
    # Each may use those before it, so none can use itself.
    for count, rule in enumerate(utils.values()):
        _check_rule(rule, list(utils)[:count])


def _mapping(value: object, key: str) -> dict[str, object]:
    if not isinstance(value, dict):
        raise TextError(f"`{key}` must be a mapping")
    return value


def _check_keys(given: Iterable[str], known: Iterable[str]) -> None:
    if (key := min(set(given).difference(known), default=None)) is not None:
        raise TextError(f'a pattern has no key "{key}" here', hint=nearest(key, known))


def _check_rule(rule: object, utils: Iterable[str], more_keys: tuple[str, ...] = ()) -> None:
    if isinstance(rule, str):
        CodePattern(rule, "rust" if rule.count("'") % 2 else "")
        return
    if not isinstance(rule, dict) or not rule.keys() - set(more_keys):
        raise TextError("a pattern is code as text, or a mapping with a key such as `pattern`, `kind` or `inside`")
    _check_keys(rule, (*_RULE_KEYS, *more_keys))
    for key, value in rule.items():
        if key in ("kind", "regex", "field", "matches") and not isinstance(value, str):
            raise TextError(f"`{key}` must be text")
        if key in ("all", "any"):
            if not isinstance(value, list) or not value:
                raise TextError(f"`{key}` must be a list of patterns")
            for each in value:
                _check_rule(each, utils)
        elif key == "pattern" and isinstance(value, dict):
            _check_keys(value, ("context", "selector"))
            _check_rule(str(value.get("context", "")), utils)
        elif key in _RELATIONS:
            _check_rule(value, utils, ("stopBy", "field") if key in ("inside", "has") else ("stopBy",))
        elif key in ("pattern", "not") or (key == "stopBy" and isinstance(value, dict)):
            _check_rule(value, utils)
        elif key == "stopBy" and value not in ("end", "neighbor"):
            raise TextError("`stopBy` must be end, neighbor or a mapping")
        elif key == "regex":
            compile_regex(value)
        elif key == "matches" and value not in utils:
            raise TextError(f'there is no "{value}" under `utils`, or not before this', hint=nearest(value, utils))


def query_for(written: object, language: str) -> CodeQuery:
    """Raises TextError for a mistake in it."""
    return _compiled(json.dumps(written), language)


@lru_cache(maxsize=1024)
def _compiled(written: str, language: str) -> CodeQuery:
    query = json.loads(written)
    check_query(query)
    return CodeQuery(query if isinstance(query, dict) and "rule" in query else {"rule": query}, language)


class CodeQuery:
    def __init__(self, whole: _Rule, language: str) -> None:
        self._language = language
        self._utils = {name: self._prepared(rule) for name, rule in whole.get("utils", {}).items()}
        self._constraints = {name: self._prepared(rule) for name, rule in whole.get("constraints", {}).items()}
        self._rule = self._prepared(whole["rule"])
        named = {each.lstrip("$") for each in re.findall(VARIABLE, json.dumps(whole))}
        if (name := min(self._constraints.keys() - named, default=None)) is not None:
            raise TextError(f'the pattern has no variable "{name}" to constrain', hint=nearest(name, named))

    def _prepared(self, rule: str | _Rule) -> _Rule:
        """With its patterns compiled, and its kinds checked."""
        made: dict[str, Any] = {"pattern": rule} if isinstance(rule, str) else dict(rule)
        if isinstance(made.get("pattern"), dict):
            made.update(self._selected(**made["pattern"]))
        elif "pattern" in made:
            made["pattern"] = pattern_for(made["pattern"], self._language)
            if isinstance(made["pattern"], TextError):
                raise made["pattern"]
        dialects = DIALECTS if self._language in DIALECTS else [self._language]
        if "kind" in made and not any(has_kind(each, made["kind"]) for each in dialects):
            hint = "see the kinds of some code with `socratic-gate eval`, as in [n.kind for n in find_code(file, '$X')]"
            raise TextError(f'{self._language} has no kind of node "{made["kind"]}"', hint=hint)
        for key, value in made.items():
            if key in ("all", "any"):
                made[key] = list(map(self._prepared, value))
            elif key in (*_RELATIONS, "not") or (key == "stopBy" and isinstance(value, dict)):
                made[key] = self._prepared(value)
            elif key in ("nthChild", "range", "field"):
                self._check_natively({"kind": "ERROR", "has": {"kind": "ERROR", key: value}})
        return made

    def _check_natively(self, rule: _Rule) -> None:
        try:
            parse("", self._language).find(**rule)
        except Exception as problem:
            cause = str(problem).partition("\n\nStack")[0].strip().rpartition("\n")[2].partition(": ")[2]
            raise TextError(f"ast-grep refuses the pattern: {cause or problem}") from None

    def _selected(self, context: str, selector: str = "") -> _Rule:
        if not selector:
            return self._prepared(context)
        plain = re.sub(VARIABLE, lambda found: found[0].replace("$", "x"), context)
        found = parse(plain, self._language).find(kind=selector) if has_kind(self._language, selector) else None
        if found is None:
            raise TextError(f'the context `{context}` holds no "{selector}"')
        text = context[found.range().start.index : found.range().end.index]
        return {"kind": selector, "pattern": CodePattern(text, self._language)}

    def find(self, under: CodeNode) -> list[tuple[CodeNode, Captures]]:
        """The node itself may be among them."""
        if self._rule.keys() == {"pattern"} and not self._constraints:
            pattern: CodePattern = self._rule["pattern"]
            return pattern.find(under)
        matched = ((node, self.match(node)) for node in self._candidates(self._rule, under))
        return [(node, captures) for node, captures in matched if captures is not None]

    def match(self, node: CodeNode) -> Captures | None:
        captures = self._fits(self._rule, node, {})
        for name, rule in self._constraints.items():
            found = captures.get(name, []) if captures else []
            if any(self._fits(rule, each, {}) is None for each in (found if isinstance(found, list) else [found])):
                return None
        return captures

    def _candidates(self, rule: _Rule, under: CodeNode) -> Iterable[CodeNode]:
        if "kind" in rule and rule["kind"].isidentifier():
            return under.find([rule["kind"]]) if has_kind(self._language, rule["kind"]) else []
        if "pattern" in rule:
            return [node for node, _ in rule["pattern"].find(under)]
        if narrow := [each for each in rule.get("all", ()) if each.keys() & {"kind", "pattern", "any"}]:
            return self._candidates(narrow[0], under)
        if "any" in rule:
            return in_source_order(node for each in rule["any"] for node in self._candidates(each, under))
        return under.walk()

    def _fits(self, rule: _Rule, node: CodeNode, captures: Captures) -> Captures | None:
        found: Captures | None = captures
        for key in _RULE_KEYS:
            if key in rule and found is not None:
                found = self._fits_key(key, rule[key], node, found)
        return found

    def _fits_key(self, key: str, value: Any, node: CodeNode, captures: Captures) -> Captures | None:
        found: Captures | None = captures
        match key:
            case "pattern":
                own = value.match(node)
                if own is None:
                    return None
                agrees = all(spelling(own[name]) == spelling(captures[name]) for name in own.keys() & captures)
                return {**own, **captures} if agrees else None
            case "all":
                for each in value:
                    found = None if found is None else self._fits(each, node, found)
                return found
            case "any":
                return _first(self._fits(each, node, captures) for each in value)
            case "matches":
                return self._fits(self._utils[value], node, captures)
            case "inside" | "has" | "precedes" | "follows":
                return _first(self._fits(value, each, captures) for each in self._related(key, value, node))
            case "not":
                holds = self._fits(value, node, captures) is None
            case "regex":
                holds = compile_regex(value).test(node.text)
            case "kind" if value.isidentifier():
                holds = node.kind == value
            case _:
                holds = (key != "kind" or has_kind(node.language, value)) and node.raw.matches(**{key: value})
        return captures if holds else None

    def _related(self, relation: str, rule: _Rule, node: CodeNode) -> Iterable[CodeNode]:
        stop, field = rule.get("stopBy", "end"), rule.get("field")

        def stops_at(each: CodeNode) -> bool:
            return stop == "neighbor" or (stop != "end" and self._fits(stop, each, {}) is not None)

        if relation == "has":
            tops = node.fields(field) if field else node.children
            if stop == "end" and not field:
                return (each for each in self._candidates(rule, node) if each != node)
            return _below(tops, stops_at)
        line = {"inside": node.ancestors, "precedes": node.after, "follows": node.before}[relation]()
        reached = _until(line, stops_at)
        if field is None:
            return reached
        return (each for each in reached if any(part.holds(node) for part in each.fields(field)))


def _first(results: Iterable[Captures | None]) -> Captures | None:
    return next((each for each in results if each is not None), None)


def _until(nodes: Iterable[CodeNode], stops_at: Callable[[CodeNode], bool]) -> Iterator[CodeNode]:
    for node in nodes:
        yield node
        if stops_at(node):
            return


def _below(tops: list[CodeNode], stops_at: Callable[[CodeNode], bool]) -> Iterator[CodeNode]:
    waiting = tops[::-1]
    while waiting:
        yield (node := waiting.pop())
        waiting += [] if stops_at(node) else reversed(node.children)
