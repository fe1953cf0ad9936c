"""Sentences that say what is the case with a leaf."""

from __future__ import annotations

from socratic_gate.evidence.code.nodes import Code
from socratic_gate.evidence.facts import Datum, Excerpt
from socratic_gate.evidence.plain import quote
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.faults import Clarity, Fault
from socratic_gate.language.functions import FUNCTIONS, presence_asked, unaliased
from socratic_gate.language.terms import (
    Call,
    Comparison,
    Constant,
    Logic,
    Member,
    PredicateCall,
    Term,
    parts_of,
    write_term,
)
from socratic_gate.language.trees import Leaf, Loop
from socratic_gate.language.values import either
from socratic_gate.language.words.code import defaulted
from socratic_gate.language.words.phrases import BOUNDS, BareName, Words, bound, quoted, sought, where
from socratic_gate.logic.tree import MIRRORED, OPPOSITE, Result, Sign, TreeNode, truth_name
from socratic_gate.native.nodes import Argument, BareBoolean, FromContext, Given, NativeCall, Subtree
from socratic_gate.native.predicates import BUILTINS, Builtin

_LONGEST_HEADLINE = 160
_MOST_OPTIONS = 6


class _OnlyValue(str):
    """A sentence that says no more than that something has some text as its value."""

    value: str


def _giving(opening: str, value: object) -> str:
    if not isinstance(value, str) or '"' in opening + value:
        return f"{opening} {quote(value)}"
    sentence = _OnlyValue(f"{opening} {quote(value)}")
    sentence.value = quote(value)[1:-1]
    return sentence


def fault_of(leaf: Result, evidence: dict[str, object]) -> Fault:
    words = Words(leaf.scope)
    said = _statement(words, leaf)
    return Fault(
        _headline(words.aside(), leaf, str(said)),
        str(said),
        "",
        evidence,
        clarity=words.clarity,
        repeats_the_test=words.repeats_the_test,
        only_value=said.value if isinstance(said, _OnlyValue) else "",
    )


def statement(leaf: Result) -> str:
    return _statement(Words(leaf.scope), leaf)


def _headline(words: Words, leaf: Result, said: str) -> str:
    term = leaf.node.term if isinstance(leaf.node, Leaf) else None
    if leaf.truth is None or not leaf.certified:
        claim = _claim(words, leaf.node, term)
        return f"cannot tell whether {claim}" if leaf.truth is None else f"only opinion speaks to whether {claim}"
    if words.about_code(term, leaf.truth).statement:
        return said
    if isinstance(term, Comparison) and (demand := _found_and_asked(words, term, leaf.truth)):
        said = demand
    elif isinstance(term, Call) and leaf.evidence:
        # What a program printed is left to the cause.
        said = words.own_clause(term, leaf.truth) or said
    first_line = said.partition("\n")[0]
    # A line end inside quotation marks is a part of what is quoted.
    said = said.replace("\n", "\\n") if first_line.count('"') % 2 else first_line
    return said if len(said) <= _LONGEST_HEADLINE else said[: _LONGEST_HEADLINE - 3] + "..."


def _claim(words: Words, node: TreeNode, term: Term | None) -> str:
    """What a leaf of doubtful truth would say if it were true."""
    if term is None and not isinstance(node, Loop):
        return f"{node.text} holds"
    sentences = FUNCTIONS[term.name].wording.says if isinstance(term, Call) else None
    if term is None or (sentences and "{value" in sentences[1]) or node.reads.attestation:
        return "this rule is met"
    name = words.name(asked) if (asked := presence_asked(term)) else None
    claim = f"{name} is there" if name and not isinstance(name, BareName) else words.clause(term, True, node.text)
    return "this rule is met" if words.clarity else claim


def _found_and_asked(words: Words, term: Comparison, truth: bool) -> str | None:
    """A comparison that has this truth, and must not: what is so, and what is asked."""
    sign, left, right = OPPOSITE[term.sign] if truth else term.sign, term.left, term.right
    if (
        sign in MIRRORED
        and not isinstance(right, Constant)
        and (isinstance(left, Constant) or not words.has_name(left))
    ):
        sign, left, right = MIRRORED[sign], right, left
    ours, theirs = words.value(left), words.value(right)
    if isinstance(ours, bool | list | dict | None) or theirs is None or isinstance(left, Constant):
        return None
    found = _value_said(words, left)
    subject = found if found or words.has_name(left) else f"the rule works out {quote(ours)}"
    asked, for_right = quote(theirs), words.aside()
    if _value_said(for_right, right) and not for_right.clarity:
        asked = f"{words.noun(right)}, which is {asked}"
    if sign in BOUNDS:
        asked = f"{bound(sign, theirs)} {asked}"
    elif sign == "in" and isinstance(right, Constant) and isinstance(theirs, list) and 0 < len(theirs) <= _MOST_OPTIONS:
        asked = either(map(quote, theirs))
    elif sign != "==" and defaulted(left, words.value):
        return None
    elif sign == "!=" or (sign == "not in" and isinstance(right, Constant) and isinstance(theirs, list)):
        return f"{words.noun(left)} cannot be {quote(ours)}" if found else f"{words.noun(left)} is not allowed"
    elif sign != "==":
        return None
    return f"{subject}, but it must be {asked}" if subject else f"{words.noun(left)} must be {asked}"


def _statement(words: Words, leaf: Result) -> str:
    node = leaf.node
    if isinstance(leaf.evidence, Unknown):
        return leaf.evidence.reason
    facts = leaf.evidence if isinstance(leaf.evidence, dict) else {}
    bare = f"{node.text} is {truth_name(leaf.truth)}"
    if isinstance(node, BareBoolean):
        return f"a bare {node.text} in a native tree is a claim, not evidence"
    if node.op == "jury":
        return "the jury has fewer members than its quorum"
    if not leaf.certified and leaf.truth is not None:
        return _with_detail(f"{bare}, but that is opinion, not evidence", facts.get("opinion"))
    if isinstance(node, Loop):
        if own := words.own_clause(unaliased(node.term), False):
            return own
        name = words.name(node.term)
        return f"{name} is empty" if name else words.unclear(f"there are no {sought(node.term)}")
    if found := _found_by_predicate(node, facts):
        return found
    if not isinstance(node, Leaf):
        return _with_detail(bare, ", ".join(f"{key} is {quote(value)}" for key, value in facts.items()))
    term, truth = unaliased(node.term), bool(leaf.truth)
    if isinstance(term, Constant):
        return "the rule allows no such change"
    if said := words.about_code(term, truth).statement:
        words.repeats_the_test = True
        return said
    key = words.value(presence_asked(term) or term) if truth and leaf.scope.otherwise else None
    if isinstance(key, Datum) and key.is_empty_key:
        return f"{key.name} is there, with nothing in it"
    if (asked := presence_asked(term)) and not truth and words.value(asked) is False:
        # `has` of a condition, read as whether that holds.
        term = unaliased(asked)
    elif asked:
        return (_value_said(words, asked) or f"there is {words.noun(asked)}") if truth else _of_absence(words, asked)
    if facts and (sentence := words.own_clause(term, truth)):
        return _with_detail(f"{sentence} (a cached result)" if "cached" in facts else sentence, facts.get("output"))
    return _of_expression(words, term, truth) or words.unclear(bare)


def _of_absence(words: Words, term: Term) -> str:
    if words.is_empty(term):
        return f"{words.noun(term)} is empty"
    if before := words.name_before(term):
        return f"there was no {before} before this change"
    if name := words.name(term):
        return f"there is no {name}" if isinstance(name, BareName) else f"{name} is missing"
    own = unaliased(term)
    return words.own_clause(own, False) or words.unclear(f"`{write_term(own)}` finds nothing")


def _with_detail(sentence: str, detail: object) -> str:
    return f"{sentence}: {detail}" if detail else sentence


def _of_expression(words: Words, term: Term, truth: bool) -> str:
    if isinstance(term, Comparison):
        return _of_comparison(words, term.sign if truth else OPPOSITE[term.sign], term.left, term.right)
    if isinstance(term, Member) and (flag := words.flag(term)):
        return f"{words.noun(term.owner)} is {'' if truth else 'not '}{flag.means}"
    if isinstance(term, Call) and (said := _of_call(words, term, truth)):
        return said
    if isinstance(value := words.value(term), list) and not words.has_name(term):
        return words.unclear(f"the rule finds {quoted(value)}" if value else f"there are no {sought(term)}")
    return _values_said(words, parts_of(term) if isinstance(term, Call | PredicateCall | Logic) else [term])


def _of_call(words: Words, call: Call, truth: bool) -> str | None:
    """For a function that has sentences of its own."""
    for_sentence = words.aside()
    if not (sentence := for_sentence.own_clause(call, truth)):
        return None
    first = call.arguments[0] if call.arguments else call
    if truth and (hit := words.first_match(call)):
        # Only the pattern says why this part matters.
        return words.unclear(f"{where(hit)} holds {quote(str(hit))}", Clarity.PATTERN)
    if truth and words.looks_for_itself(call):
        return f"{words.noun(first)} is present"
    if defaulted(first, words.value) and (said := _value_said(words, first)):
        return said
    words.unclear(sentence, for_sentence.clarity)
    tested = words.value(first)
    if _has_value_to_say(words, first) and str(tested) not in sentence and not isinstance(tested, Code):
        return words.with_tested(sentence, tested, f"it is {quote(tested)}")
    return sentence


def _of_comparison(words: Words, sign: Sign, left: Term, right: Term) -> str:
    """`sign` is how the two do stand to each other."""
    if sign == "!=" and (apart := words.differences(left, right)) and any(apart):
        told = [f"{verb} {quoted(items)}" for verb, items in zip(("lacks", "also has"), apart, strict=True) if items]
        return f"compared with {words.noun(right)}, {words.noun(left)} {', and '.join(told)}"
    if sign == "!=" and (orders := words.reordered(left, right)):
        found, asked = next(pair for pair in zip(*orders, strict=True) if pair[0] != pair[1])
        return f"{quote(found)} comes before {quote(asked)}"
    says_left, says_right = _has_value_to_say(words, left), _has_value_to_say(words, right)
    is_membership = sign in ("in", "not in")
    values_suffice = (
        says_left and says_right if is_membership and not isinstance(right, Constant) else says_left or says_right
    )
    if values_suffice and words.has_name(left) and words.has_name(right):
        return _values_said(words, [left, right])
    if says_left and (sign == "==" or (isinstance(right, Constant) and defaulted(left, words.value))):
        return _values_said(words, [left])
    if is_membership:
        return _of_membership(words, sign == "in", left, right)
    ours, theirs = words.value(left), words.value(right)
    if sign == "==":
        # To say that it equals itself would say nothing.
        if isinstance(ours, Excerpt) and ours.path:
            return _giving(f"{where(ours)} has", ours)
        return words.unclear(f"the rule finds {quote(ours)}")
    if sign == "!=" and theirs == "" and not says_left:
        return words.unclear(f"{words.noun(left)} is not empty", Clarity.PATTERN)
    verb = f"is {bound(sign, theirs)}" if sign in BOUNDS else "is not"
    return f"{_subject(words, left)} {verb} {words.name(right) or quote(theirs)}"


def _of_membership(words: Words, is_in: bool, left: Term, right: Term) -> str:
    theirs, is_among = words.value(right), "is among" if is_in else "is not among"
    if isinstance(theirs, list) and (isinstance(right, Constant) or not words.has_name(right)):
        # What a list is for cannot be told from its items, unless the policy spells them out.
        return f"{_subject(words, left)} {is_among} {words.noun(right)}"
    item = quote(words.value(left)) if _has_value_to_say(words, left) else words.noun(left)
    holder = words.noun(right)
    # The user's own name for a list may be a singular.
    if isinstance(theirs, list) and (not isinstance(holder, BareName) or holder.endswith("s")):
        among = f"{item} {is_among} {holder}"
        return words.with_tested(among, theirs[0], f"they are {quoted(theirs)}") if theirs else among
    held = f"{holder} {'holds' if is_in else 'does not hold'} {item}"
    return words.with_tested(held, theirs, f"it is {quote(theirs)}") if _has_value_to_say(words, right) else held


def _subject(words: Words, term: Term) -> str:
    return f"{said}, which" if (said := _value_said(words, term)) else words.noun(term)


def _value_said(words: Words, term: Term) -> str | None:
    """The term's value, unless it has no name, or its name says as much already."""
    value, for_name = None if isinstance(term, Constant) else words.value(term), words.aside()
    if value is None or (isinstance(value, Excerpt) and value.is_whole) or (name := for_name.name(term)) is None:
        return None
    if defaulted(term, words.value):
        return words.unclear(f"{name} is missing", for_name.clarity)
    if quote(value) in name or (isinstance(term, Member) and value == name):
        return None
    return words.unclear(_giving(f"{name} is", value), for_name.clarity)


def _has_value_to_say(words: Words, term: Term) -> bool:
    return _value_said(words.aside(), term) is not None


def _values_said(words: Words, terms: list[Term]) -> str:
    said = [each for term in terms if (each := _value_said(words, term))]
    return said[0] if len(said) == 1 else ", and ".join(said)


def plain_predicate(node: TreeNode) -> tuple[Builtin, list[object]] | None:
    """A built-in predicate and its arguments after the context, if they can be shown as they are written."""
    given: list[Argument]
    match node:
        case NativeCall(name, given, keywords) if not keywords:
            pass
        case Leaf(term=PredicateCall(name, arguments, named)) if not named:
            given = [Given(each.value) if isinstance(each, Constant) else Subtree(node) for each in arguments]
        case _:
            return None
    builtin = BUILTINS.get(name)
    if builtin is None:
        return None
    match given:
        case [FromContext("ctx" | "doc"), *rest] if len(given) > builtin.least:
            given = rest
    # Only the subject may come from the context, since a sentence shows the rest as they are written.
    others = [each.value for each in given[1:] if isinstance(each, Given)]
    match given[0]:
        case FromContext(subject) if builtin.takes_a_value and len(given) == len(others) + 1 == builtin.least:
            return builtin, [subject, *others]
        case Given(str(key)) if builtin.takes and len(given) == len(others) + 1 == builtin.least:
            return builtin, [key, *others]
    return None


def _found_by_predicate(node: TreeNode, facts: dict[str, object]) -> str | None:
    plain = plain_predicate(node)
    if plain and "statuses" in facts:
        return f"the list of statuses is {quote(facts['statuses'])}"
    for key in ("type", "actual", "value"):
        if plain and (value := facts.get(key)) is not None:
            return _giving(
                f"{plain[1][0]} is", int(value) if isinstance(value, float) and value.is_integer() else value
            )
    return None
