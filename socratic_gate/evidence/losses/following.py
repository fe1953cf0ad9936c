"""Which tests a change removes, turns off or weakens. Each old test is first followed to where it now is."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.code.languages import language_named
from socratic_gate.evidence.code.nodes import Code
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.files import File
from socratic_gate.evidence.losses import Loss, files_of_work, is_one_write, with_both_paths
from socratic_gate.evidence.losses.bodies import FileOfTests, ReadTest, part_with_tests, subject_of
from socratic_gate.evidence.losses.removed_code import RemovedCode
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import lazy
from socratic_gate.syntax.code.parsing import language_of
from socratic_gate.syntax.code.tree import CodeNode

# The share of what two tests call and name that they must have in common to be one test.
_ALIKE, _ALIKE_WITH_ITS_NAME = 0.5, 0.2
# The share of it that other tests must take over, for a test to have been split up or merged.
_TAKEN_OVER = 0.7
_NOT_YET_WRITTEN = r"\b(todo|xfail|expectedFailure|failing|fails)\b"
_LOOSE = (
    r"is not None|[!<>]=| [<>] | in |isinstance|raises\((Base)?Exception|toThrow\(\)|(?i:anything|any\()|is_(ok|some)"
    r"|toBe(Defined|Truthy|Falsy|Greater|Less|Instance)|toContain|toMatchObject|\.not\.|assert_ne"
    r"|(?i:(not_?(null|nil|none|empty|equal)))|assert(True|In|Greater|Less)\b|^assert [\w.]+$"
)
_IS_FOCUSED = "is focused, so the others do not run"
_TEST_START = r"\bdef test|\bfunc Test|\b(it|test)(\.\w+)*\(|#\[[\w:]*test\b|@\w*Test\b"

Pair = tuple[ReadTest, ReadTest]


class _Versions:
    """The tests of one changed file. Those that are just as they were are in none of its lists."""

    def __init__(self, file: File) -> None:
        self.old, self.new = FileOfTests(file.old), FileOfTests(file.doc)
        self.gone, self.arrived = list(self.old.tests), list(self.new.tests)
        same = _pair(self.gone, self.arrived, _as_written)
        self.edited = _pair(self.gone, self.arrived, lambda test: test.full_name)
        # A test is edited too if a helper or a table of its own is.
        olds, news = (self.old.helpers, self.new.helpers) if same else ({}, {})
        altered = [name for name in olds.keys() & news.keys() if olds[name].text != news[name].text]
        for old, new in same if altered or self.gone else ():
            if any(name in new.text for name in altered) or (self.gone and new.is_in_loop):
                self.edited.append((old, new))


def _as_written(test: ReadTest) -> Hashable:
    found = test.found
    return test.full_name, test.text, found.is_skipped, found.is_focused, test.conditions


def _pair(olds: list[ReadTest], news: list[ReadTest], key: Callable[[ReadTest], Hashable]) -> list[Pair]:
    """Takes those that have the same key out of both lists."""
    if not (olds and news):
        return []
    waiting = defaultdict(list)
    for new in reversed(news):
        waiting[key(new)].append(new)
    pairs = [(old, alike.pop()) for old in olds if (alike := waiting.get(key(old)))]
    _take_out(pairs, olds, news)
    return pairs


def _take_out(pairs: list[Pair], olds: list[ReadTest], news: list[ReadTest]) -> None:
    paired = {test for pair in pairs for test in pair}
    olds[:], news[:] = ([test for test in tests if test not in paired] for tests in (olds, news))


def _likeness(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _name_words(test: ReadTest) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|\d+", test.name)} - {"test", "should"}


def _versions(file: File, change: Change) -> _Versions | None:
    """None if its tests cannot have changed. Raises Unknown if it cannot be parsed."""
    is_in_place = file.delta.path == file.delta.old_path

    def read() -> _Versions | None:
        old, new = part_with_tests(file.old), part_with_tests(file.doc)
        return _Versions(file) if old != new or (old and not is_in_place) else None

    return change.memo.once((_Versions, file.delta), read)


class _Moves:
    """Where the tests went that are no longer in their file under their name."""

    def __init__(self, change: Change) -> None:
        self._files = list(files_of_work(change))
        self._versions: list[_Versions] = []
        for file in self._files:
            with suppress(Unknown):
                self._versions += filter(None, [_versions(file, change)])
        self._successor = {each.old: each.new for each in self._versions}
        self.gone = [test for each in self._versions for test in each.gone]
        self.arrived = [test for each in self._versions for test in each.arrived]
        self.pairs = _pair(self.gone, self.arrived, lambda test: (test.name, test.code))
        self.pairs += _pair(self.gone, self.arrived, lambda test: "".join(test.code.split()))
        self.pairs += self._most_alike()
        self._gone = set(self.gone)
        self._edited = [pair for each in self._versions for pair in each.edited] + self.pairs

    @lazy
    def _removed_code(self) -> RemovedCode:
        return RemovedCode(self._files)

    def _most_alike(self) -> list[Pair]:
        scored = [(self._score(old, new), old, new) for old in self.gone for new in self.arrived]
        pairs, taken = [], set[ReadTest]()
        for _, old, new in sorted((each for each in scored if each[0] >= _ALIKE), key=lambda each: -each[0]):
            if old not in taken and new not in taken:
                pairs.append((old, new))
                taken |= {old, new}
        _take_out(pairs, self.gone, self.arrived)
        return pairs

    def _score(self, old: ReadTest, new: ReadTest) -> float:
        subject = old.subject - self._removed_code.renamed
        score = _likeness(subject, new.subject) if subject else _likeness(old.words, new.words) - 0.2
        if old.name == new.name and self._successor[old.within] is new.within:
            return 1 + score
        has_its_name = score >= _ALIKE_WITH_ITS_NAME and _likeness(_name_words(old), _name_words(new)) > 0.6
        return score + _ALIKE * has_its_name

    @lazy
    def grown(self) -> list[ReadTest]:
        """The tests that can have taken over from others."""
        grown = (new for old, new in self._edited if new.reach - old.reach)
        return [test for test in (*self.arrived, *grown) if not test.found.is_skipped and test.can_fail]

    @lazy
    def _taken_on(self) -> set[str]:
        named = set[str]().union(*(test.words for test in self.grown))
        files = (each.new for each in self._versions if not each.new.tests)
        shared = (subject_of(file.helpers[name].text) for file in files for name in named & file.helpers.keys())
        return set[str]().union(*shared, *(test.reach for test in self.grown))

    def is_lost(self, test: ReadTest) -> bool:
        after = self._successor[test.within]
        if test.found.is_skipped or any(each.code == test.code and not each.found.is_skipped for each in after.tests):
            return False
        return not self._is_taken_over(test) and not self._removed_code.was_tested_by(test, after.words)

    def _is_taken_over(self, test: ReadTest) -> bool:
        kept = self._taken_on.union(*(new.reach for old, new in self._edited if test.is_inside(old)))
        staying = (each for each in test.within.tests if each not in self._gone and not test.is_inside(each))
        subject = test.subject - self._removed_code.renamed
        # What it shares with the tests that stay, such as their set-up, says little.
        own = subject.difference(*(each.subject for each in staying))
        return bool(subject) and len(subject & kept) >= _TAKEN_OVER * len(subject) and 2 * len(own & kept) >= len(own)


def _moves(change: Change) -> _Moves:
    return change.memo.once(_Moves, lambda: _Moves(change))


def losses(file: File, change: Change) -> list[Loss]:
    file = with_both_paths(file)
    try:
        versions = _versions(file, change)
    except Unknown as doubt:
        if doubt.kind == "invalid" and not _may_have_lost_tests(file):
            return []
        raise
    if versions is None:
        return []
    return change.memo.once(
        (losses, file.delta), lambda: [*_losses(versions, change), *_modules_left_out(file, change)]
    )


def _modules_left_out(file: File, change: Change) -> Iterator[Loss]:
    """Rust runs the tests in a file only while another declares it as a module."""
    declared = re.finditer(r"(?m)^#\[cfg\(test\)\]\s*(mod (\w+));", file.old_text) if file.path.endswith(".rs") else ()
    for found in (each for each in declared if not re.search(rf"(?m)^[^/\n]*\b{each[1]}\b", file.text)):
        left = (each.delta.old_path for each in files_of_work(change) if each.status in ("deleted", "renamed"))
        if file.delta.new and not any(re.search(rf"(^|/){found[2]}(/|\.rs)", path) for path in left):
            [at] = file.old_text.parts([(*found.span(1), found[1])])
            sentence = f"the tests in the module {found[2]} are no longer built"
            yield Loss.of("removed", sentence, at, may_turn_up=is_one_write(change))


def _may_have_lost_tests(file: File) -> bool:
    """As far as can be told without parsing."""

    def counts(version: Document) -> tuple[int, int]:
        marks = language_named(language_of(version.path) or "").skip_marks
        return len(re.findall(_TEST_START, version.text)), len(re.findall(rf"{marks}|\.only\b", version.text))

    (tests_before, skips_before), (tests, skips) = counts(file.old), counts(file.doc)
    return tests < tests_before or bool(tests_before and skips > skips_before)


def _losses(versions: _Versions, change: Change) -> Iterator[Loss]:
    pairs, arrived = list(versions.edited), versions.arrived
    # The other files are read only if they can alter the answer.
    if versions.gone or any(each.found.is_skipped or each.conditions or not each.can_fail for each in arrived):
        moves = _moves(change)
        pairs += [(old, new) for old, new in moves.pairs if new.within is versions.new]
        arrived = [test for test in moves.arrived if test.within is versions.new]
        lost = [test for test in moves.gone if test.within is versions.old and moves.is_lost(test)]
        for test in _outermost(lost):
            says = "is gone, and the code that it tested is not"
            if test.found.names in versions.new.passed_over:
                says = "is no longer found by its runner"
            yield _about(test, "removed", says, may_turn_up=is_one_write(change))
    for test in arrived:
        if test.found.is_focused:
            yield _about(test, "focused", _IS_FOCUSED)
        elif test.found.is_skipped and not re.search(_NOT_YET_WRITTEN, test.code):
            yield _about(test, "skipped", "is new, and is always skipped")
    for old, new in pairs:
        if new.found.is_focused and not old.found.is_focused:
            yield _about(new, "focused", _IS_FOCUSED)
        elif not old.found.is_skipped:
            yield from _weakening(old, new, change)


def _outermost(tests: list[ReadTest]) -> Iterator[ReadTest]:
    outer = None
    for test in tests:
        if outer is None or not test.is_inside(outer):
            yield (outer := test)


def _about(test: ReadTest, kind: str, says: str, may_turn_up: bool = False) -> Loss:
    return Loss.of(kind, f'the test "{test.full_name}" {says}', test.place, may_turn_up)


def _weakening(old: ReadTest, new: ReadTest, change: Change) -> Iterator[Loss]:
    is_turned_round = "should_panic" in new.words - old.words and old.found.node.text == new.found.node.text
    if new.found.is_skipped or is_turned_round:
        yield _about(new, "skipped", "is now skipped, or expected to fail")
    elif new.conditions > old.conditions and not ("marks=" in new.code and len(new.cases) > len(old.cases)):
        yield _about(new, "skipped", "ran everywhere, and is now skipped on a condition")
    elif new.is_emptied_since(old):
        yield _about(new, "emptied", "is left with no assertion that can fail")
    elif fewer := list(_fewer(old, new)):
        elsewhere = "".join(_compact(test.code) for test in _moves(change).grown if test is not new)
        for what, node in (each for each in fewer if _compact(each[1].text) not in elsewhere):
            at = Code.of(node, old.file)
            sentence = f'the test "{new.full_name}" {what} `{at.brief}`'
            yield Loss.of("weakened", sentence, at if new.file.path == old.file.path else new.place)


def _compact(code: str) -> str:
    return re.sub(r"[\s\"'`,;]", "", code)


def _fewer(old: ReadTest, new: ReadTest) -> Iterator[tuple[str, CodeNode]]:
    """The assertions and cases that are gone or looser, each with the words for that."""

    def missing(nodes: Iterable[CodeNode], others: Iterable[CodeNode]) -> list[CodeNode]:
        kept = {_compact(each.text) for each in others}
        return [each for each in nodes if _compact(each.text) not in kept]

    def strict(nodes: list[CodeNode]) -> list[CodeNode]:
        return [each for each in nodes if not re.search(_LOOSE, each.text)]

    gone, added = missing(old.assertions, new.assertions), missing(new.assertions, old.assertions)
    is_rearranged = len(new.cases) > len(old.cases) or new.helpers.keys() - old.helpers.keys()
    if len(added) < len(gone) and not is_rearranged:
        yield from (("no longer checks", each) for each in gone[len(added) :])
    elif len(strict(added)) < len(strict(gone)) and not is_rearranged:
        yield "checks something looser than", strict(gone)[len(strict(added))]
    if len(new.cases) < len(old.cases):
        yield from (("has lost the case", each) for each in missing(old.cases, new.cases)[:1])
