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
from socratic_gate.language.words.phrases import BOUNDS, Words, bound, quoted, sought, where
from socratic_gate.logic.tree import MIRRORED, OPPOSITE, Result, Sign, TreeNode, truth_name
from socratic_gate.native.nodes import Argument, BareBoolean, FromContext, Given, NativeCall, Subtree
from socratic_gate.native.predicates import BUILTINS, Builtin

_LONGEST_HEADLINE = 160
_MOST_OPTIONS = 6


def fault_of(leaf: Result, evidence: dict[str, object]) -> Fault:
    words = Words(leaf.scope)
    said = _statement(words, leaf)
    return Fault(
        _headline(words, leaf, said),
        said,
        "",
        evidence,
        clarity=words.clarity(said),
        repeats_the_test=words.repeats_the_test,
        only_value=words.only_values.get(said, ""),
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
    claim = f"{name} is there" if name and name.startswith("the ") else words.clause(term, True, node.text)
    return "this rule is met" if words.clarity(claim) else claim


def _found_and_asked(words: Words, term: Comparison, truth: bool) -> str | None:
    """A comparison that has this truth, and must not: what is so, and what is asked."""
    sign, left, right = OPPOSITE[term.sign] if truth else term.sign, term.left, term.right
    if sign in MIRRORED and not isinstance(right, Constant) and (isinstance(left, Constant) or not words.name(left)):
        sign, left, right = MIRRORED[sign], right, left
    ours, theirs = words.value(left), words.value(right)
    if isinstance(ours, bool | list | dict | None) or theirs is None or isinstance(left, Constant):
        return None
    subject = _value_said(words, left)
    if subject is None and words.name(left) is None:
        subject = f"the rule works out {quote(ours)}"
    asked = quote(theirs)
    if not isinstance(right, Constant) and _value_said(words, right) and not words.clarity(words.noun(right)):
        asked = f"{words.noun(right)}, which is {asked}"
    if sign in BOUNDS:
        asked = f"{bound(sign, theirs)} {asked}"
    elif sign == "in" and isinstance(right, Constant) and isinstance(theirs, list) and 0 < len(theirs) <= _MOST_OPTIONS:
        asked = either(map(quote, theirs))
    elif sign != "==" and defaulted(left, words.value):
        return None
    elif sign == "!=" or (sign == "not in" and isinstance(right, Constant) and isinstance(theirs, list)):
        return (
            f"{words.noun(left)} cannot be {quote(ours)}"
            if _value_said(words, left)
            else f"{words.noun(left)} is not allowed"
        )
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
        name = words.name(node.term)
        empty = f"{name} is empty" if name else words.unclear(f"there are no {sought(node.term)}")
        return words.own_clause(unaliased(node.term), False) or empty
    if found := _found_by_predicate(words, node, facts):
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
        name = words.noun(asked)
        if truth:
            return _value_said(words, asked) or f"there is {name}"
        if words.is_empty(asked):
            return f"{name} is empty"
        if before := words.name_before(asked):
            return f"there was no {before} before this change"
        if not words.name(asked):
            return words.own_clause(unaliased(asked), False) or words.unclear(
                f"`{write_term(unaliased(asked))}` finds nothing"
            )
        return f"{name} is missing" if name.startswith(("the ", "a ")) else f"there is no {name}"
    sentence = words.own_clause(term, truth)
    if sentence and facts:
        return _with_detail(f"{sentence} (a cached result)" if "cached" in facts else sentence, facts.get("output"))
    return _of_expression(words, term, truth, sentence) or words.unclear(bare)


def _with_detail(sentence: str, detail: object) -> str:
    return f"{sentence}: {detail}" if detail else sentence


def _of_expression(words: Words, term: Term, truth: bool, sentence: str | None) -> str:
    if isinstance(term, Comparison):
        return _of_comparison(words, term.sign if truth else OPPOSITE[term.sign], term.left, term.right)
    if isinstance(term, Member) and (flag := words.flag(term)):
        return f"{words.noun(term.owner)} is {'' if truth else 'not '}{flag.means}"
    parts = parts_of(term) if isinstance(term, Call | PredicateCall | Logic) else [term]
    values = [said for part in parts if (said := _value_said(words, part))]
    if isinstance(term, Call) and sentence:
        first = term.arguments[0] if term.arguments else term
        if hit := words.first_match(term) if truth else None:
            # Only the pattern says why this part matters.
            return words.unclear(f"{where(hit)} holds {quote(str(hit))}", Clarity.PATTERN)
        if truth and words.looks_for_itself(term):
            return f"{words.noun(first)} is present"
        tested = words.value(first)
        if values and defaulted(first, words.value):
            return values[0]
        if _value_said(words, first) and str(tested) not in sentence and not isinstance(tested, Code):
            return words.with_tested(sentence, tested, f"it is {quote(tested)}")
    if not sentence and isinstance(value := words.value(term), list) and not words.name(term):
        return words.unclear(f"the rule finds {quoted(value)}" if value else f"there are no {sought(term)}")
    return sentence or ", and ".join(values)


def _of_comparison(words: Words, sign: Sign, left: Term, right: Term) -> str:
    """`sign` is how the two do stand to each other."""
    ours, theirs = words.value(left), words.value(right)
    if sign == "!=" and (apart := words.differences(left, right)) and any(apart):
        told = [f"{verb} {quoted(items)}" for verb, items in zip(("lacks", "also has"), apart, strict=True) if items]
        return f"compared with {words.noun(right)}, {words.noun(left)} {', and '.join(told)}"
    if sign == "!=" and (orders := words.reordered(left, right)):
        found, asked = next(pair for pair in zip(*orders, strict=True) if pair[0] != pair[1])
        return f"{quote(found)} comes before {quote(asked)}"
    values = [said for part in (left, right) if (said := _value_said(words, part))]
    is_named = all(words.name(part) for part in (left, right))
    if values and is_named and (sign not in ("in", "not in") or isinstance(right, Constant) or len(values) == 2):
        return ", and ".join(values)
    said = _value_said(words, left)
    if said and isinstance(right, Constant) and defaulted(left, words.value):
        return said
    subject = f"{said}, which" if said else words.noun(left)
    if sign in ("in", "not in"):
        if isinstance(theirs, list) and (isinstance(right, Constant) or not words.name(right)):
            # What a list is for cannot be told from its items, unless the policy spells them out.
            options = quote(theirs) if isinstance(right, Constant) else words.noun(right)
            return f"{subject} {'is' if sign == 'in' else 'is not'} among {options}"
        item = quote(ours) if said else words.noun(left)
        if isinstance(theirs, list) and words.noun(right).endswith("s"):
            among = f"{item} {'is' if sign == 'in' else 'is not'} among {words.noun(right)}"
            return words.with_tested(among, theirs[0], f"they are {quoted(theirs)}") if theirs else among
        held = f"{words.noun(right)} {'holds' if sign == 'in' else 'does not hold'} {item}"
        return words.with_tested(held, theirs, f"it is {quote(theirs)}") if _value_said(words, right) else held
    if sign == "==" and not said:
        # To say that it equals itself would say nothing.
        if isinstance(ours, Excerpt) and ours.path:
            return words.giving(f"{where(ours)} has", ours)
        return words.unclear(f"the rule finds {quote(ours)}")
    if sign == "!=" and theirs == "" and not said:
        return words.unclear(f"{subject} is not empty", Clarity.PATTERN)
    verb = f"is {bound(sign, theirs)}" if sign in BOUNDS else "is" if sign == "==" else "is not"
    return said if said and sign == "==" else f"{subject} {verb} {words.name(right) or quote(theirs)}"


def _value_said(words: Words, term: Term) -> str | None:
    """The term's value, unless it has no name, or its name says as much already."""
    value = None if isinstance(term, Constant) else words.value(term)
    if value is None or (isinstance(value, Excerpt) and value.is_whole) or (name := words.name(term)) is None:
        return None
    if defaulted(term, words.value):
        return f"{name} is missing"
    return (
        None
        if quote(value) in name or (isinstance(term, Member) and value == name)
        else words.giving(f"{name} is", value)
    )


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


def _found_by_predicate(words: Words, node: TreeNode, facts: dict[str, object]) -> str | None:
    plain = plain_predicate(node)
    if plain and "statuses" in facts:
        return f"the list of statuses is {quote(facts['statuses'])}"
    for key in ("type", "actual", "value"):
        if plain and (value := facts.get(key)) is not None:
            return words.giving(
                f"{plain[1][0]} is", int(value) if isinstance(value, float) and value.is_integer() else value
            )
    return None
