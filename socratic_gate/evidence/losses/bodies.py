"""One version of a file's tests, in the terms in which two versions are compared."""

from __future__ import annotations

import re
from itertools import takewhile

from socratic_gate.evidence.code.languages import OUTLINED, FoundTest, language_named
from socratic_gate.evidence.code.nodes import Code
from socratic_gate.evidence.code.reading import CodeFile, code_file
from socratic_gate.evidence.documents.document import Document
from socratic_gate.structs import lazy
from socratic_gate.syntax.code.parsing import language_of
from socratic_gate.syntax.code.tree import CodeNode

_STRING = r"""(?s:\"\"\".*?\"\"\"|'''.*?''')|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`"""
_WORD = rf"({_STRING})|(\d[\w.]*)|([\w$]+)(!?\s*\()?"
# Words that say nothing of which code a test is about.
_FRAME = (
    r"(?i:_?assert|expect|verify)\w*|(to|is|has)[A-Z]\w*|(Error|Fatal|Log)f?|(Not?)?(Equal|Error|Nil|True|False)"
    r"|it|test|each|Run|Parallel|raises|parametrize|approx|fail|unwrap|require|func|function|async|await|fn|def|len"
    r"|if|else|for|in|not|and|or|is|while|with|try|catch|switch|return|new|let|var|const|self|this|None|null|nil"
)
_STANDARD_ASSERTION = r"(self\.|Assert\w*\.|assert\.|require\.)?(assert(_eq|True|Equals?|That|Is\w*|NotNull)?|expect"
_STANDARD_ASSERTION += r"|(?<=\.)(ok|True|\w*[Ee]qual))\b!?"
# What follows the assertion's name, without spaces: the same code on both sides, or `or True`.
_ALWAYS_TRUE = r"\W*(\(|,)(.+),\2\)$|\W*?\(?(.+)==\3\)?$|\((.+)\)\.\w+\(\4\)$|.*(orTrue|\|\|true)\b"
# The clauses that catch a failed assertion.
_CATCHES = {
    "except_clause": r"except\s*:|except[^:]*\b(AssertionError|(Base)?Exception)\b",
    "catch_clause": r"catch\s*(\{|\(\s*\w+(: \w+)?\s*\))|catch[^{]*\b(AssertionError|Error|Throwable)\b",
}
_SUPPRESSES = r"with (\w+\.)?suppress\([^)]*\b(AssertionError|(Base)?Exception)\b"
_FAILS_AGAIN = r"\b(raise|throw|fail|assert\w*|expect|done|reject)\b"
_NEVER = r"\(?([fF]alse|0)(\)?$| && | and )"
_FAILS = r"\b(raise|throw|reject)\b|\.(unwrap|expect|findBy\w+)\(|\)\?"
_CHECKING_NAME = r"(?i)_?(check|verify|validate|ensure|compare|expect|must|should|run_?test)"
_LISTS = {"python": ["list"], "go": ["literal_value"], "rust": ["array_expression"]}
_LISTS |= {"java": ["element_value_array_initializer"]}
_TABLE_DRIVEN = r"parametrize|\.each\b|\bfor\b|forEach|Source\b"
_HELPING_MODULE = r"(?i)(?<!py|vi)test|helper|support"
_LOOPS = r"\.forEach$|\.(each|for)\(\w+\)$"
_CONSTANT = r"(?:(?:export|pub|const|let|var|static)\s+)*([\w$]+)[^=\n(]*="


def without_comments(text: str, path: str) -> str:
    comment = r"#.*" if language_of(path) == "python" else r"//(?!go:build).*|(?s:/\*.*?\*/)"
    return re.sub(rf"({_STRING})|{comment}", lambda found: found[1] or "", text)


def words_in(code: str) -> set[str]:
    """Its names, its numbers and what its strings hold."""
    return {text.strip("\"'`") or number or name for text, number, name, _ in re.findall(_WORD, code)}


def is_frame(word: str) -> bool:
    return bool(re.fullmatch(_FRAME, word))


def subject_of(code: str) -> set[str]:
    """What it calls, and the values that it names. Messages and docstrings are left out."""
    code = re.sub(rf'(?ms)^\s*""".*?"""|\.(Error|Fatal|Log)f?\(\s*({_STRING})', "", code)
    found = re.findall(_WORD, code)
    values = {text.strip("\"'`") or number for text, number, _, _ in found if text or number}
    return values | {name for _, _, name, call in found if (call or name.endswith("Error")) and not is_frame(name)}


def part_with_tests(version: Document) -> str:
    """The text that bears on its tests, told without parsing. Empty if it can have none."""
    name = language_of(version.path)
    if name not in OUTLINED or version.entry is None:
        return ""
    language, text = language_named(name), version.text
    if re.search(language.test_files, version.path):
        return text
    sign = re.search(language.test_sign, text) if language.test_sign else None
    return text[max(text.rfind("\n\n", 0, sign.start()), 0) :] if sign else ""


class FileOfTests:
    def __init__(self, version: Document) -> None:
        self.version = version
        self.file: CodeFile = code_file(version)
        found = self.file.tests if part_with_tests(version) else []
        self.tests = [ReadTest(each, self) for each in found if each.is_collected]
        self.passed_over = [each.names for each in found if not each.is_collected]

    @lazy
    def code(self) -> str:
        return without_comments(self.version.text, self.version.path)

    @lazy
    def words(self) -> set[str]:
        return words_in(self.code)

    @lazy
    def helpers(self) -> dict[str, CodeNode]:
        """Its functions and constants that are no tests, by name."""
        if not part_with_tests(self.version):
            return {}
        language, root, tests = self.file.language, self.file.root, {each.found.node for each in self.tests}
        found = {start[1]: each for each in root.parts if (start := re.match(_CONSTANT, each.text))}
        functions = (each for each in root.find(language.function_kinds, holding="fn") if each not in tests)
        return found | {name.text: each for each in functions if (name := language.name(each))}

    @lazy
    def around_tests(self) -> set[str]:
        """What is called and named outside all its tests, as in the table that a loop goes through."""
        text, parts, start = self.version.text, [], 0
        for node in (each.found.node for each in self.tests):
            parts.append(text[start : node.start])
            start = max(start, node.end)
        return subject_of(without_comments("\n".join([*parts, text[start:]]), self.version.path))

    def conditions_in(self, code: str) -> int:
        return len(re.findall(self.file.language.skip_marks, code))

    @lazy
    def has_conditions(self) -> bool:
        return bool(self.conditions_in(self.version.text))

    def conditions_on(self, group: CodeNode) -> int:
        """How many marks on a class, a group or the whole file may skip its tests."""

        def count() -> int:
            language = self.file.language
            if group.parent is None:
                marks = [each.text for each in group.children if re.match(language.file_skip, each.text)]
            elif group.kind == "if_statement":
                marks = [group.text[:200]]
            else:
                marks = [group.text_of("function"), *(f"@{each.text}" for each in language.decorators(group))]
            return self.conditions_in("\n".join(marks))

        return self.file.memo.once((FileOfTests, group), count)


class ReadTest:
    def __init__(self, found: FoundTest, within: FileOfTests) -> None:
        self.found, self.within, self.file = found, within, within.file
        self.name, self.full_name = found.names[-1], ".".join(found.names)

    @property
    def place(self) -> Code:
        return Code.of(self.found.node, self.file)

    @lazy
    def _outer_marks(self) -> list[CodeNode]:
        node = self.found.node
        return [each for each in self.file.language.decorators(node) if each.start < node.start]

    @lazy
    def text(self) -> str:
        return "\n".join([*(f"@{each.text}" for each in self._outer_marks), self.found.node.text])

    @lazy
    def code(self) -> str:
        """Without its comments or its own name."""
        own_name = rf"""(?<=def |.fn |unc |oid ){re.escape(self.name)}\b|(["'`]){re.escape(self.name)}\1"""
        code = without_comments(self.text, self.file.path)
        found = re.search(own_name, code) if self.name in code else None
        return code[: found.start()] + code[found.end() :] if found else code

    @lazy
    def words(self) -> set[str]:
        return words_in(self.code)

    @lazy
    def subject(self) -> set[str]:
        return subject_of(self.code) - {self.name}

    @lazy
    def helpers(self) -> dict[str, CodeNode]:
        """Those of its file that it names, and that those name in turn."""
        found: dict[str, CodeNode] = {}
        waiting, known = list(self.words), self.within.helpers
        while waiting:
            if (name := waiting.pop()) in known and name not in found:
                found[name] = known[name]
                waiting += words_in(known[name].text)
        return found

    @lazy
    def reach(self) -> set[str]:
        around = self.within.around_tests if self.is_in_loop else ()
        return self.subject.union(around, *(subject_of(each.text) for each in self.helpers.values()))

    @lazy
    def is_in_loop(self) -> bool:
        around = [self.found.node, *self.found.node.ancestors()]
        return any(each.kind.startswith("for_") or re.search(_LOOPS, each.text_of("function")) for each in around)

    @lazy
    def conditions(self) -> int:
        """How many marks may skip it, other than those of the tests inside it."""
        if not self.within.has_conditions:
            return 0
        node, within = self.found.node, self.within
        # A mark may be given a name of its own.
        named = (within.helpers.get(each.text) for each in self._outer_marks)
        own = within.conditions_in("\n".join([self.code, *(each.text for each in named if each)]))
        inner = [each for each in within.tests if each.is_inside(self)] if own else []
        own -= sum(within.conditions_in(each.code) for each in inner if each.found.names[:-1] == self.found.names)
        return own + sum(map(within.conditions_on, node.ancestors()))

    def is_inside(self, other: ReadTest) -> bool:
        return self.within is other.within and self is not other and other.found.node.holds(self.found.node)

    @lazy
    def assertions(self) -> list[CodeNode]:
        """Those that can fail."""
        return self._assertions_in(self.found.node)

    def _assertions_in(self, node: CodeNode) -> list[CodeNode]:
        found = map(_with_its_matchers, self.file.language.assertions(node, self.file.called))
        return [each for each in found if not _always_holds(each) and not _is_idle(each, node)]

    @lazy
    def can_fail(self) -> bool:
        return bool(self.assertions) or any(map(self._assertions_in, self.helpers.values()))

    def is_emptied_since(self, old: ReadTest) -> bool:
        def gain(pattern: str) -> int:
            return len(re.findall(pattern, self.code)) - len(re.findall(pattern, old.code))

        if gain(r"[\[{]\s*[\]}]") > 0 and old.cases and not self.cases and not self.words - old.words:
            return True
        if self.can_fail or gain(_FAILS) > 0 or self._has_a_checker_more_than(old):
            return False
        return old.can_fail or (gain(_FAILS) < 0 and not re.search(_FAILS, self.code))

    def _has_a_checker_more_than(self, old: ReadTest) -> bool:
        """Such as a helper from another file of tests, whose assertions are not seen."""
        shared = {each.alias or each.name for each in self.file.imports if re.search(_HELPING_MODULE, each.module)}
        calls = {name for name in self.subject - old.subject - self.helpers.keys() if f"{name}(" in self.code}
        return any(name in shared or re.match(_CHECKING_NAME, name) for name in calls)

    @lazy
    def cases(self) -> list[CodeNode]:
        """The rows of its longest table."""
        if not re.search(_TABLE_DRIVEN, self.code):
            return []
        kinds = _LISTS.get(self.file.language_name, ["array"])
        holders = [*self._outer_marks, self.found.node, *self.helpers.values()]
        tables = [each.parts for holder in holders for each in holder.find(kinds) if not self._is_checked(each)]
        return max(tables, key=len, default=[])

    def _is_checked(self, node: CodeNode) -> bool:
        return any(each.holds(node) for each in self.assertions)


def _with_its_matchers(node: CodeNode) -> CodeNode:
    """As in Java's `assertThat(a).isEqualTo(b)`."""
    while (around := node.parent) and around.kind == "method_invocation" and around.start == node.start:
        node = around
    return node


def _always_holds(node: CodeNode) -> bool:
    assertion = node.text
    if node.kind == "assert_statement" and node.parts[0].kind == "tuple":
        return True
    if node.text_of("name") == "assertThat" and len(node.children[-1].parts) == 1:
        return True
    if not (start := re.match(_STANDARD_ASSERTION, assertion)):
        return False
    rest = assertion[start.end() :].removeprefix("(t,")
    names = set(re.findall(r"(?<![.\w])[^\W\d]\w*", re.sub(_STRING, "", rest)))
    is_constant = names <= {"True", "true", "not", "is", "None"} and not re.match(r"\W*0\b|.*\$\{", rest)
    return is_constant or (len(rest) < 300 and bool(re.match(_ALWAYS_TRUE, "".join(rest.split()))))


def _is_idle(assertion: CodeNode, test: CodeNode) -> bool:
    """Whether it is never reached, or its failure is swallowed."""
    for node in takewhile(lambda each: test.start < each.start, (assertion, *assertion.ancestors())):
        around = node.parent or node
        if around.is_block and any(map(_always_returns, node.before())):
            return True
        if node == around.field("consequence") and re.match(_NEVER, around.text_of("condition")):
            return True
        if node == around.field("body") and _swallows_failure(around):
            return True
    return False


def _always_returns(statement: CodeNode) -> bool:
    returns = re.compile(r"(if\W+(True|true)\W+)?(return|continue)\b")
    return bool(returns.match(statement.source.text, statement.start, statement.end))


def _swallows_failure(statement: CodeNode) -> bool:
    if statement.kind != "try_statement":
        return bool(re.match(_SUPPRESSES, statement.text[:200]))
    catching = (each for each in statement.parts if each.kind in _CATCHES and re.match(_CATCHES[each.kind], each.text))
    return any(not re.search(_FAILS_AGAIN, each.text) for each in catching)
