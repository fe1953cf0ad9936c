"""The tests of Jest, Vitest, Mocha, Playwright and node:test, which are calls."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from socratic_gate.evidence.code.languages import FoundTest, Language
from socratic_gate.syntax.code.tree import CodeNode

FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
STRINGS = ("string", "template_string")
_TEST = r"(?P<mark>[xf]?)(?:(?P<group>(?:test\.)?describe|suite|context)|it|test|specify)"
_RUNNERS = ("vitest", "node:test", "bun:test", "mocha", "@jest/globals", "@playwright/test")
_TEST_MODES = "skip|todo|fixme|failing|fails?|only|each|for|skipIf|runIf|concurrent|sequential|shuffle|serial|parallel"
_SKIPS = {"skip", "todo", "fixme", "failing", "fails", "fail"}
_ALWAYS_SKIPS = r"\.(skipIf\(\s*(true|1)|runIf\(\s*(false|0))\s*\)"
# With a title, `it.skip("a")` is a test of its own, and says nothing of the group that it is in.
_SKIP_CALL = rf"""(\w+\.)?(skip|todo|fixme)\(\s*(\)|true\b)|(?!{_TEST}\.)(\w+\.)?(skip|todo)\(\s*["'`]"""
_EXPECT = r"(.*\.)?(expect([A-Z]\w*)?|expect\.(soft|poll|element))"
_ASSERT = r"(.*\.)?(assert(?!\.CallTracker).*|should\..+|expect\.(assertions|hasAssertions|fail|unreachable))|fail"


class TestCalls:
    """Of one file. A `context` is what the test around a call names its own, as in `t.test(...)`."""

    def __init__(self, language: Language, root: CodeNode) -> None:
        self._language = language
        self._root = root
        # For each name that the file gives to a runner or to one of its functions, the usual one.
        self._aliases = {
            alias: "test" if name in ("", "*", "default") else name
            for _, module, name, alias, _ in language.imports(root)
            if alias and (module in _RUNNERS if name in ("", "*", "default") else re.fullmatch(_TEST, name))
        }

    def tests(self, is_test_file: bool) -> Iterator[FoundTest]:
        is_collected = is_test_file or "import.meta.vitest" in self._root.source.text
        # The groups and tests that are still open, each with its context.
        around = [(FoundTest(self._root, ()), "")]
        for call in self._root.find(["call_expression"]):
            while not around[-1][0].node.holds(call):
                around.pop()
            outer, context = around[-1]
            if (name := self.name_of(call, is_test_file, context)) is None:
                continue
            given = arguments_in(call)
            body = next((each for each in given if each.kind in FUNCTION_VALUES), None)
            parameters = self._language.parameters(body) if body and not name["group"] else ()
            own_context = next((key_of(each.name) for each in parameters), "")
            modes = {*name["modes"].split("."), *_options(given)}
            is_marked = name["mark"] == "x" or modes & _SKIPS or re.search(_ALWAYS_SKIPS, call.text_of("function"))
            # Mocha takes a title with no function for a test that is yet to be written.
            skips_itself = self._skips_itself(body, own_context) if body else len(given) == 1
            test = FoundTest(
                call,
                [*outer.names, self._title(given[0])],
                is_skipped=outer.is_skipped or bool(is_marked) or skips_itself,
                is_focused=outer.is_focused or name["mark"] == "f" or "only" in modes,
                is_collected=is_collected,
            )
            around.append((test, own_context))
            if not name["group"]:
                yield test

    def _title(self, first: CodeNode) -> str:
        if first.kind in FUNCTION_VALUES:
            return first.text_of("name")
        return self._language.string_value(first) or first.text

    def _skips_itself(self, body: CodeNode, context: str) -> bool:
        statements = (self._unaliased(each.text, context) for each in body.parts_of("body"))
        return any(re.match(rf"(return\s+)?({_SKIP_CALL})", each) for each in statements)

    def _unaliased(self, code: str, context: str) -> str:
        """With the runner's own name in place of an alias at its start."""
        first = re.match(rf"([\w$]+)(?P<owner>\.(?={_TEST}\b))?", code) if self._aliases else None
        if not first or first[1] == context or first[1] not in self._aliases:
            return code
        return ("" if first["owner"] else self._aliases[first[1]]) + code[first.end() :]

    def name_of(self, call: CodeNode, is_test_file: bool, context: str = "") -> re.Match[str] | None:
        """In parts, if the call makes a test or a group."""
        start = rf"(?:{re.escape(context)}\.(?=test\b))?{_TEST}" if context else _TEST
        if not re.match(rf"{start}\b", self._unaliased(call.source.text[call.start : call.start + 100], context)):
            return None
        found = re.fullmatch(rf"{start}(?P<modes>(?:\.(?:{_TEST_MODES}))*)", self._unaliased(_chain(call), context))
        given = arguments_in(call)
        # In `it.each(rows)("title", ...)`, only the second call is the test.
        is_called_again = call.parent and call.parent.start == call.start and call.parent.field("arguments")
        if not found or not given or is_called_again:
            return None
        has_title, has_body = given[0].kind in STRINGS, any(each.kind in FUNCTION_VALUES for each in given[1:])
        if not is_test_file:
            return found if has_title and has_body and found["group"] in (None, "describe") else None
        # Playwright's `test.skip(condition, "why")` is no test.
        is_untitled = not found["modes"] and (len(given) > 1 or given[0].kind in FUNCTION_VALUES)
        return found if has_title or has_body or is_untitled else None


def assertions_in(test: CodeNode, called: Callable[[CodeNode], str]) -> Iterable[CodeNode]:
    found: list[CodeNode] = []
    for node in test.find(["call_expression", "member_expression"]):
        if node.kind == "member_expression":
            if node.text_of("property") == "should":
                found.append(_whole_chain(node))
        elif re.fullmatch(_EXPECT, name := called(node)):
            # `expect(a)` checks nothing until a matcher follows, but a request's `.expect(200)` does.
            whole = node if name == ".expect" else _whole_chain(node)
            if whole is not node or node.text_of("function") != "expect":
                found.append(whole)
        elif re.fullmatch(_ASSERT, name):
            found.append(node)
    return dict.fromkeys(found)


def key_of(node: CodeNode | None) -> str:
    """A name, which may be written in quotes."""
    return "" if node is None else node.text[1:-1] if node.kind == "string" else node.text


def arguments_in(call: CodeNode) -> list[CodeNode]:
    listed = call.field("arguments")
    return [] if listed is None else listed.parts if listed.kind == "arguments" else [listed]


def _chain(call: CodeNode) -> str:
    """The `a.b.c` of `a.b(1).c(2)`."""
    called, names = call.field("function"), []
    while called and called.kind in ("call_expression", "member_expression"):
        names += called.fields("property")
        called = called.field("function") or called.field("object")
    return ".".join(map(key_of, [called, *reversed(names)]))


def _options(arguments: list[CodeNode]) -> Iterator[str]:
    """Those that are on whatever the case, as in `{skip: "why"}`."""
    for pair in (pair for each in arguments[:2] if each.kind == "object" for pair in each.parts):
        if (value := pair.field("value")) and value.kind in ("true", *STRINGS):
            yield key_of(pair.field("key"))


def _whole_chain(node: CodeNode) -> CodeNode:
    for each in node.ancestors():
        if each.start != node.start or each.kind not in ("member_expression", "call_expression"):
            break
        node = each
    return node
