"""The one place where a term becomes words: what to call a value, and what a condition claims."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from string import Formatter

from socratic_gate.evidence.code.nodes import Code
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.facts import Datum, Excerpt, Facts, Flag, excerpt
from socratic_gate.evidence.files import File
from socratic_gate.evidence.plain import quote, to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.language.ambiguities import holder_and_key
from socratic_gate.language.evaluation import NAMES, value_of
from socratic_gate.language.faults import Clarity
from socratic_gate.language.functions import FUNCTIONS, selects_changed_files, unaliased, unwrapped
from socratic_gate.language.objects import flag_of
from socratic_gate.language.terms import (
    Alias,
    Arithmetic,
    Call,
    Comparison,
    Comprehension,
    Constant,
    Index,
    ListOf,
    Member,
    Name,
    Term,
    Variable,
    constant_texts,
    parts_of,
    write_term,
    written_out,
)
from socratic_gate.language.values import either, plain
from socratic_gate.language.words import code
from socratic_gate.logic.tree import OPPOSITE, Sign

BOUNDS: dict[Sign, str] = {"<": "less than", "<=": "at most", ">": "more than", ">=": "at least"}
_DATE_BOUNDS: dict[Sign, str] = {"<": "earlier than", "<=": "no later than", ">": "later than", ">=": "no earlier than"}
_VERBS: dict[Sign, str] = {"==": "is", "!=": "is not", "in": "is in", "not in": "is not in"}
# A list that is written out reads as "a or b".
_AGAINST_OPTIONS: dict[Sign, Sign] = {"in": "==", "not in": "!="}
_FACT_NOUNS = {"dir": "folder", "argv": "words", "size": "size in bytes"}
_MOST_GLOBS = 3


def quoted(value: object) -> str:
    """Like `quote`, but a list reads as words."""
    if not isinstance(value, list) or not value:
        return quote(value)
    return either([*map(quote, value[:3]), *([f"{len(value) - 3:,} more"] if len(value) > 3 else [])], "and")


def where(text: Excerpt) -> str:
    return f"line {text.line} of {'the old ' if text.is_old else ''}{text.path or 'the message'}"


def bound(sign: Sign, value: object) -> str:
    return (_DATE_BOUNDS if hasattr(value, "isoformat") else BOUNDS)[sign]


def globs_in_words(globs: Sequence[str], mark: Callable[[object], str]) -> str:
    runs = (
        ("except " if is_out else "or " if n else "") + either(mark(glob.removeprefix("!")) for glob in run)
        for n, (is_out, run) in enumerate(groupby(globs, lambda glob: glob.startswith("!")))
    )
    return ", ".join(runs)


def sought(term: Term) -> str:
    """The items of a list that has no name, by how the rule picks them."""
    match unaliased(term):
        case Comprehension(item=Comprehension() as inner, splices=True):
            return sought(inner)
        case Comprehension(source=source, tests=[*tests]) if tests:
            return f"items of `{write_term(source)}` with `{' and '.join(map(write_term, tests))}`"
    return f"items in `{write_term(unaliased(term))}`"


class BareName(str):
    """A name that has no article, such as a key or a path."""


class Words:
    """Words for terms. With a scope they are about that subject, and name what was found there.

    Without one they explain the policy, and `mark` sets the policy's own text apart from the words around it.
    An instance notes how clear the words are that it gives, so each is for one sentence.
    """

    def __init__(self, scope: Scope | None, mark: Callable[[object], str] = str) -> None:
        self.scope = scope
        self.mark = mark
        self.clarity = Clarity.PLAIN
        self.repeats_the_test = False

    @property
    def own_path(self) -> str | None:
        return self.scope.own_file.path if self.scope and self.scope.own_file else None

    def about_code(self, term: Term | None, truth: bool | None) -> code.CodeSentences:
        if term is None or truth is None:
            return code.CodeSentences()
        return code.sentences_for(term, truth, self.value, self.own_path)

    def with_tested(self, test: str, value: object, said: str) -> str:
        """The rule's own test, followed by what is `said` of the value that was tested."""
        self.repeats_the_test = isinstance(value, str) or (isinstance(value, list) and bool(value))
        return f"{test}: {said}"

    def unclear(self, words: str, clarity: Clarity = Clarity.OBSCURE) -> str:
        """The same words. A sentence that goes on to use them is no clearer than this."""
        self.clarity = max(self.clarity, clarity)
        return words

    def aside(self) -> Words:
        """For words that may be no part of this sentence."""
        return Words(self.scope, self.mark)

    def has_name(self, term: Term) -> bool:
        return bool(self.aside().name(term))

    def value(self, term: Term) -> object:
        """The value, as a sentence should show it."""
        if isinstance(term, Call) and FUNCTIONS[term.name].wording.shows_argument:
            term = term.arguments[0]
        return value_of(term, self.scope) if self.scope else None

    def is_empty(self, term: Term) -> bool:
        """Whether it is a key that some data has, with nothing under it."""
        holder, key = map(self.value, terms) if (terms := holder_and_key(term)) else (None, None)
        is_there = isinstance(holder, Datum) and isinstance(holder, dict) and isinstance(key, str) and key in holder
        return is_there and self.value(term) in ("", [], {}, None)

    def differences(self, left: Term, right: Term) -> tuple[list[object], list[object]] | None:
        """If both are lists of text that were worked out: what only the second holds, and what only the first does."""
        ours, theirs = self.value(left), self.value(right)
        if not isinstance(ours, list) or not isinstance(theirs, list) or Constant in (type(left), type(right)):
            return None
        if not all(isinstance(item, str) for item in (*ours, *theirs)):
            return None
        held, wanted = set(ours), set(theirs)
        return [item for item in theirs if item not in held], [item for item in ours if item not in wanted]

    def reordered(self, left: Term, right: Term) -> tuple[list[object], list[object]] | None:
        """If two lists differ only in order: the one that was found, and the one that is asked for."""
        ours, theirs = self.value(left), self.value(right)
        if not isinstance(ours, list) or not isinstance(theirs, list) or ours == theirs:
            return None
        if sorted(map(str, ours)) != sorted(map(str, theirs)):
            return None
        return (theirs, ours) if isinstance(left, Constant) or right in parts_of(left) else (ours, theirs)

    def first_match(self, call: Call) -> Excerpt | None:
        """What a pattern found, which says more than the pattern does."""
        find = FUNCTIONS[call.name].occurrences
        if find is None or self.scope is None:
            return None
        text, pattern = map(self.value, call.arguments[:2])
        hits = find(self.scope, text, str(pattern)) if isinstance(text, Excerpt) and text.path != "" else []
        return next((hit for hit in hits if hit.strip()), None)

    def looks_for_itself(self, call: Call) -> bool:
        """Whether a test of some text was given that same text to look for, so that its own sentence says nothing."""
        if FUNCTIONS[call.name].returns != "boolean" or len(call.arguments) < 2:
            return False
        first, *rest = map(self.value, call.arguments)
        if not isinstance(first, str) or first not in _flattened(rest):
            return False
        return self.aside().noun(call.arguments[0]).startswith(quote(first))

    def noun(self, term: Term, joined_by: str = "or") -> str:
        """What to call a value. In a finding, one that has no name in the user's terms stands for itself."""
        if said := self.name(term, joined_by):
            return said
        if not self.scope:
            return self.mark(write_term(term))
        value = self.value(term)
        return self.unclear("a value that the rule works out" if value is None else quote(value))

    def name(self, term: Term, joined_by: str = "or") -> str | None:
        """What the user would call a value, if anything."""
        said = None
        match term:
            case Constant(value) if self.scope:
                said = quote(value)
            case Constant(value):
                items = value if isinstance(value, list) else [value]
                said = either((self.mark('""' if item == "" else item) for item in items), joined_by)
            case ListOf(items) if not self.scope:
                said = either(map(self.noun, items), joined_by)
            case Alias(_, value) if self.scope:
                said = self.name(value)
            case Name(which) if self.scope:
                said = NAMES[which].noun or BareName(which)
            case Variable() | Member(Variable(), "text") if self.scope:
                said = self._item(self.value(term))
            case Member(Member(_, "vars")) if isinstance(node := self.value(term), Code):
                said = self._item(node)
            case Member() | Index() if field := code.field_of(term, self.value):
                said = code.name_of_field(*field, self.own_path)
            case Member() | Index() if in_data := self.in_data(term):
                said = in_data
            case Index(owner, index) if isinstance(key := self.value(index), str):
                said = self._member(owner, key)
            case Member(owner, name):
                said = self._member(owner, name)
            case Call():
                said = self._result_of(term)
        value = None if said else self.value(term)
        if isinstance(value, Excerpt | File | Document):
            return self._item(value) if value.path != "" else None
        if isinstance(value, Datum) and isinstance(value, dict):
            return self._item(value)
        return said

    def _item(self, value: object) -> str | None:
        """An item of a list goes by its value and its place."""
        if isinstance(value, Datum) and isinstance(value, dict | list):
            return self._at_route(*value.route)
        if isinstance(value, Document):
            return value.path or None
        if isinstance(value, Code):
            return code.name_of(value, self.own_path)
        if isinstance(value, Excerpt) and value.path and not value.is_whole:
            is_block = "\n" in value
            return f"the text from {where(value)}" if is_block else f"{quote(str(value))} on {where(value)}"
        return quote(value) if isinstance(value, str | Facts | Datum) and value != "" else None

    def _route(self, term: Term) -> tuple[Excerpt, tuple[str | int, ...]] | None:
        """Where in some data the term leads, whether or not anything is there."""
        if isinstance(value := self.value(term), Datum):
            return value.route
        match term:
            case Member(owner, name) if above := self._route(owner):
                return above[0], (*above[1], name)
            case Index(owner, index) if isinstance(key := self.value(index), str | int) and (
                above := self._route(owner)
            ):
                return above[0], (*above[1], key)
            case Member(owner, "data" | "old_data" as side) if isinstance(file := self.value(owner), File):
                return excerpt("", file.path, is_old=side == "old_data"), ()
            case Alias(_, inner):
                return self._route(inner)
            case Call(called, [first, *_]) if FUNCTIONS[called].passes_on:
                return self._route(first)
        return None

    def name_before(self, term: Term) -> str | None:
        """For a field or some data of the old version: its name, without saying that it is old."""
        match unwrapped(term):
            case Member(Name("old"), name) | Index(Name("old"), Constant(str(name))):
                return name
        source, steps = self._route(term) or (None, ())
        if source is None or not source.is_old or not steps:
            return None
        return self._at_route(excerpt("", source.path), steps)

    def in_data(self, term: Term) -> str | None:
        route = self._route(term) if self.scope else None
        return self._at_route(*route) if route else None

    def _at_route(self, source: Excerpt, steps: tuple[str | int, ...]) -> str:
        from socratic_gate.evidence.data.addresses import dotted

        old, own = "old " if source.is_old else "", self.scope.own_file if self.scope else None
        if not steps and source.path and source.line > 1 and not source.is_whole:
            return f"the data from {where(source)}"
        if not steps:
            return f"the {old}data of {source.path}" if source.path else "the data"
        elsewhere = f" in {source.path}" if source.path and (own is None or source.path != own.path) else ""
        return f"the old {dotted(steps)}{elsewhere}" if old else BareName(dotted(steps) + elsewhere)

    def flag(self, term: Term) -> Flag | None:
        """The words for a fact that is true or false, whatever object it is asked of."""
        if isinstance(term, Member) and isinstance(owner := self.value(term.owner), Facts):
            return owner.members[term.name].flag if term.name in owner.members else None
        return None

    def _member(self, owner: Term, name: str) -> str | None:
        match owner, name:
            case Name("doc"), _:
                return BareName(name) if self.scope else f"its {self.mark(name)}"
            case Name("old"), _:
                return f"the old {name}" if self.scope else f"its earlier {self.mark(name)}"
            case Name(which), _ if NAMES[which].noun and not self.scope:
                return f"{NAMES[which].noun}'s {name.replace('_', ' ')}"
            case Name("file"), "text":
                return "the file"
            case Name("now"), _ if self.scope:
                return f"the {name}"
            case Name(which), _ if NAMES[which].noun:
                return f"{NAMES[which].noun}'s {_FACT_NOUNS.get(name, name.replace('_', ' '))}"
            case Member(Name("tool"), "inner"), _:
                return f"the launched command's {_FACT_NOUNS.get(name, name)}"
            case Member(Name("commit"), "author" | "committer" as who), _:
                return f"the {who}'s {name}"
            case Call(called) as call, _ if template := FUNCTIONS[called].wording.owner:
                return f"the {self.mark(name)} of {self.filled(template, call) if self.scope else self.noun(call)}"
            case _ if self.scope and not isinstance(owner, Constant) and (whose := self.name(owner)):
                return whose if name == "path" and isinstance(owner, Variable) else f"the {name} of {whose}"
        return None

    def _result_of(self, call: Call) -> str | None:
        function = FUNCTIONS[call.name]
        if template := function.wording.noun if self.scope else function.wording.general_noun:
            said = self.filled(template, call)
            if function.gives_paths or function.returns in ("file", "document"):
                return BareName(said)
            # A name that spells out the other arguments takes as much reading as the rule does.
            return self.unclear(said, Clarity.PATTERN) if "{2}" in template else said
        if function.counts:
            return self._count_of(call.arguments[0])
        match call.arguments:
            case [first, *_] if function.passes_on and self.scope and not isinstance(first, Constant):
                return self.name(first)
            case [first, Constant("" | [])] if function.passes_on and not self.scope:
                return f"{self.noun(first)} (if any)"
        return None

    def _count_of(self, term: Term) -> str:
        is_list = isinstance(self.value(term), list)
        match term:
            case Name("files"):
                return "the number of changed files"
            case Call(name, patterns) if selects_changed_files(term):
                return f"the number of {name} files matching {' or '.join(map(self.argument, patterns))}"
            case Member(Name("file"), name) if is_list:
                return f"the number of {name.replace('_', ' ')}"
        if self.scope and is_list and not self.has_name(term):
            return self.unclear(f"the number of {sought(term)}")
        return f"the {'number' if is_list else 'length'} of {self.noun(term)}"

    def argument(self, term: Term) -> str:
        """Like `noun`, but text that the policy spells out stands without quotes."""
        if isinstance(term, Alias) and self.scope:
            return self.argument(term.value)
        if isinstance(term, Arithmetic) and isinstance(value := self.value(term), str):
            return value
        if not self.scope or not isinstance(term, Constant):
            return self.noun(term)
        return " or ".join(map(str, term.value)) if isinstance(term.value, list) else str(term.value)

    def argument_of(self, call: Call, position: int) -> str:
        term, kind = call.arguments[position], FUNCTIONS[call.name].parameter(position).kind
        if kind == "pattern" and (pattern := to_json(self.value(term), whole=True) or written_out(term)):
            return code.pattern_in_words(pattern)
        if term == Name("file") and not self.scope:
            return "the file"
        value = self.value(term) if kind in ("regex", "glob") else None
        if value is None:
            return self.argument(term)
        patterns = list(map(str, _flattened([value])))
        if kind == "regex":
            return self.unclear(" or ".join(patterns).replace("\n", "\\n"), Clarity.PATTERN)
        # What `literal` escaped reads better as the path that it was.
        said = " or ".join(re.sub(r"\\(.)", r"\1", each) for each in patterns)
        is_hard = len(patterns) > _MOST_GLOBS or any("{" in each or each.startswith("!") for each in patterns)
        return self.unclear(said, Clarity.PATTERN) if is_hard else said

    def filled(self, template: str, call: Call) -> str:
        """One of a function's own sentences, for this call."""
        return Blanks(self, call).format(template).rstrip()

    def own_clause(self, term: Term | None, truth: bool) -> str | None:
        """A function's own sentence for a call that has this truth, if it has one."""
        if not isinstance(term, Call):
            return None
        wording = FUNCTIONS[term.name].wording
        sentences = wording.says if self.scope else wording.general or wording.says
        if sentences is None or (not self.scope and "{value" in "".join(sentences)):
            return None
        return self.filled(sentences[truth], term)

    def clause(self, term: Term | None, truth: bool, written: str) -> str:
        """What it means for a condition to have this truth. `written` stands in if it has no plain reading."""
        match term:
            case Comparison(sign, left, right):
                sign = sign if truth else OPPOSITE[sign]
                if isinstance(right, ListOf) or (isinstance(right, Constant) and isinstance(right.value, list)):
                    sign = _AGAINST_OPTIONS.get(sign, sign)
                verb = f"is {BOUNDS[sign]}" if sign in BOUNDS else _VERBS[sign]
                return f"{self.noun(left)} {verb} {self.noun(right)}"
            case Constant(bool(value), name) if name:
                setting = self.mark(name.removeprefix("data."))
                return f"the setting {setting} is {'on' if truth else 'off'} (here it is {'on' if value else 'off'})"
            case Member(Name(owner)) if flag := flag_of(term):
                return f"{NAMES[owner].noun} {'is' if truth else 'is not'} {flag.means}"
            case Member(Variable() as item, name) if not self.scope and (flag := code.flag_named(name)):
                return f"{self.noun(item)} {'is' if truth else 'is not'} {flag.means}"
        return self.own_clause(term, truth) or self.unclear(
            f"{self.mark(written)} {'holds' if truth else 'does not hold'}"
        )


class Blanks(Formatter):
    """The fields of a function's sentences, for one call. Each is worded only if the sentence has it."""

    def __init__(self, words: Words, call: Call) -> None:
        self.words, self.call = words, call

    def get_value(self, key: int | str, args: object, kwargs: object) -> object:
        words, call = self.words, self.call
        match key:
            case int(position):
                return words.argument_of(call, position)
            case "all" | "rest":
                return " or ".join(self._arguments(start=int(key == "rest")))
            case "first":
                # Unlike {0}, a constant keeps its quotes.
                return words.noun(call.arguments[0])
            case "texts":
                # As {rest}, with each in quotes.
                values = list(map(words.value, call.arguments[1:]))
                if None in values:
                    return " or ".join(map(words.argument, call.arguments[1:]))
                return either(map(quote, _flattened(values)))
            case "given":
                return " ".join(str(words.value(part) or write_term(part)) for part in parts_of(call))
            case "values":
                # As in {values[0]}: each argument's value, and empty text for one that is left out.
                found = [words.value(part) or words.argument(part) for part in call.arguments]
                shown = [either(each) if isinstance(each, list) else str(plain(each)) for each in found]
                return shown + [""] * len(FUNCTIONS[call.name].parameters)
            case "value":
                return quoted(words.value(call))
            case "value_as_is":
                return quote(words.value(call))
            case "is":
                return "are" if isinstance(value := words.value(call), list) and len(value) > 1 else "is"
        return self._about_globs()[key]

    def _arguments(self, start: int = 0) -> list[str]:
        words, call = self.words, self.call
        positions = range(start, len(call.arguments))
        first_glob = next((n for n in positions if FUNCTIONS[call.name].parameter(n).kind == "glob"), positions.stop)
        globs = None if words.scope else constant_texts(call.arguments[first_glob:])
        if globs and any(glob.startswith("!") for glob in globs):
            return [*(words.argument_of(call, n) for n in range(start, first_glob)), globs_in_words(globs, words.mark)]
        return [words.argument_of(call, n) for n in positions]

    def _about_globs(self) -> dict[str, str]:
        globs = self._arguments()
        every = " or ".join(globs)
        folders = [glob.removesuffix("**") for glob in globs if glob.endswith("/**") and "*" not in glob[:-2]]
        which = f"under {' or '.join(folders)}" if len(folders) == len(globs) else f"matching {every}"
        # Globs that are plain paths name the very files.
        are_paths = not any(letter in every for letter in "*?[{!")
        return {
            "globs": which,
            "a_file": every if are_paths else f"a file {which}",
            "no_file_is": f"{every} is not" if are_paths and len(globs) == 1 else f"no file {which} is",
        }


def _flattened(values: Sequence[object]) -> list[object]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]
