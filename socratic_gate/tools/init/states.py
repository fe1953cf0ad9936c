"""The status field of a type of document, and its lifecycle: from what the words mean, and from history."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.git.repository import Git
from socratic_gate.syntax.formats.header import Header, field_key
from socratic_gate.syntax.globs import compile_globs
from socratic_gate.syntax.regex import compile_regex
from socratic_gate.tools.init.draft import Question, mostly, nearly_all
from socratic_gate.tools.init.fields import ObservedField, without_typos
from socratic_gate.tools.init.folders import DraftType, LifecycleSpec, headers_of

OPEN, WORKING, TRIAL, AGREED, DONE, DECLINED, RETIRED = range(7)
_WORDS = {
    OPEN: "idea, draft, proposed, proposal, new, open, todo, to do, backlog, planned, wip, submitted, pending, triage",
    WORKING: "review, in review, under review, reviewing, discussion, in discussion, last call, fcp, in progress, "
    "doing, investigating, ready, scheduled, deferred, postponed, stagnant, on hold, paused, blocked, "
    "active review, awaiting review, awaiting implementation, scheduled for review, returned, returned for revision",
    TRIAL: "provisional, experimental, trial, candidate, alpha, beta, previewing",
    AGREED: "accepted, approved, adopted, decided, agreed, implementable, ratified",
    DONE: "final, active, living, implemented, published, live, released, shipped, stable, done, complete, "
    "completed, resolved, fixed, closed, merged, committed",
    DECLINED: "rejected, withdrawn, declined, abandoned, cancelled, canceled, dropped, wontfix",
    RETIRED: "superseded, superceded, deprecated, obsolete, obsoleted, replaced, retired, archived, removed, moved",
}
PHASES = {word: phase for phase, words in _WORDS.items() for word in words.split(", ")}
_SPELLINGS = {word.replace(" ", joint) for word in PHASES for joint in " -_"}
_STATUS_NAME = re.compile(r"(^|_)(status|state|stage|phase|lifecycle|maturity)$")
# "Superseded by 12" and "Accepted (2026-01-05)" are a state and a remark.
_REMARK = r"^(.+?)(?: by .*| \(.*)?$"
# The same in a sentence, as "**Accepted** with changes" or "Implemented in 5.1, see the notes".
_SENTENCE = r"^[*_`]*(.+?)[*_`.]*(?: (?:by|in|with|for|on|as|[-\x{2013}\x{2014}]) .*| ?[(\[,;].*|[.:] .*)?$"
_MOST_STATES = 20
_MOST_VERSIONS = 4000
# A commit that adds more documents than this brings in old ones, which says nothing of how one starts.
_MOST_ADDED_AT_ONCE = 3
_ENOUGH_CREATED = 20

MoveCounts = Counter[tuple[str | None, str]]


def phase_of(state: str) -> int | None:
    return PHASES.get(re.sub("[-_]", " ", state.casefold()))


@lru_cache(maxsize=1024)
def state_in(text: str, pattern: str = _SENTENCE) -> str:
    return next((state for _, _, state in compile_regex(pattern).captures(text.strip())), text.strip())


def _pattern_for(written: list[str]) -> str:
    """The plainer way to part a state from its remark, unless the other finds fewer states or more known ones."""

    def merit(pattern: str) -> tuple[int, int]:
        states = {state_in(text, pattern) for text in set(written)}
        return -len(states), sum(phase_of(state) is not None for state in states)

    return max((_REMARK, _SENTENCE), key=merit)


def find_status(fields: Sequence[ObservedField], total: int) -> ObservedField | None:
    def score(field: ObservedField) -> int:
        states = [state_in(item) for item in field.items()]
        if field.is_list or 2 * len(states) < total or len({state.casefold() for state in states}) > 2 * _MOST_STATES:
            return 0
        is_known = mostly(sum(phase_of(state) is not None for state in states), len(states))
        return (3 if field.key == "status" else 2 if _STATUS_NAME.search(field.key) else 0) + (2 if is_known else 0)

    scores = [score(field) for field in fields]
    return fields[scores.index(max(scores))] if any(scores) else None


def history_of(git: Git, doctype: DraftType, field: ObservedField, steps: Sequence[Sequence[Delta]]) -> MoveCounts:
    """How often each move was made, by folded state. A move from None is a new document."""
    governs = compile_globs(tuple(doctype.spec["paths"])).match
    deltas: list[Delta] = []
    for step in steps:
        own = [delta for delta in step if delta.new and delta.new != delta.old and governs(delta.path)]
        is_import = sum(delta.old is None for delta in own) > _MOST_ADDED_AT_ONCE
        deltas += [delta for delta in own if delta.old or not is_import]
    del deltas[_MOST_VERSIONS:]
    versions = {entry: delta.path for delta in deltas for entry in (delta.old, delta.new) if entry}
    headers = headers_of(git, [(path, entry) for entry, path in versions.items()], doctype.spec.get("format"))
    pattern = _pattern_for(field.items())
    states: dict[object, str] = {
        entry: state_in(state, pattern).casefold()
        for entry, header in zip(versions, headers, strict=True)
        if header and isinstance(state := header.fields.get(field.key), str)
    }
    return Counter(
        (states.get(delta.old), states[delta.new])
        for delta in deltas
        if states.get(delta.new) and (delta.old is None or states.get(delta.old)) not in (None, "", states[delta.new])
    )


def offered_by(templates: Sequence[Header], doctype: DraftType, field: ObservedField) -> list[str]:
    """The well-known states that a template for these documents names, which none may be in today."""
    keys = set(map(field_key, doctype.fields))
    written = [
        str(template.fields[field.key]).casefold()
        for template in templates
        if field.key in template.fields
        and 2 * len(keys & template.fields.keys()) > len(template.fields) - len(template.prose)
    ]
    longest_first = "|".join(sorted(PHASES, key=len, reverse=True))
    return list(dict.fromkeys(re.findall(rf"\b(?:{longest_first})\b", "\n".join(written))))


def describe_status(
    doctype: DraftType, field: ObservedField, history: MoveCounts, offered: list[str], questions: list[Question]
) -> None:
    written = field.items()
    pattern = _pattern_for(written)
    counts, spec = Counter(state_in(item, pattern) for item in written), doctype.fields[field.name]
    states = _states(counts, history, [state_in(state, pattern) for state in offered])
    if not 0 < len(states) <= _MOST_STATES:
        return
    is_prose = doctype.spec.get("format") == "inline"
    if is_prose or any(item != state_in(item, pattern) for item in written):
        spec["extract"] = pattern
    spelt = {state.casefold(): state for state in states}
    miscased = sum(count for state, count in counts.items() if spelt.get(state.casefold(), state) != state)
    if is_prose or not nearly_all(len(written) - miscased, len(written)):
        spec["ignore_case"] = True
    spec["one_of"] = states
    made: MoveCounts = Counter(
        {(was and spelt[was], spelt[to]): n for (was, to), n in history.items() if {was or to, to} <= spelt.keys()}
    )
    moved = sum(n for (was, _), n in made.items() if was)
    if len(states) < 2 or (moved < 2 and all(phase_of(state) is None for state in states)):
        return
    lifecycle: LifecycleSpec = {"field": field.name}
    doctype.spec["lifecycle"] = lifecycle
    _describe_start(doctype, states, made, questions)
    lifecycle["moves"] = moves = {state: list[str]() for state in states}
    for was in states:
        held = counts[was] + sum(n for (source, _), n in made.items() if source == was)
        for to in (to for to in states if to != was):
            if _is_allowed(was, to, made, held):
                moves[was].append(to)
            elif made[was, to]:
                times = "once" if made[was, to] == 1 else f"{made[was, to]} times"
                text = f"May {field.name} of a {doctype.name} go from {was} to {to}? History shows that {times}."
                questions.append(Question(text, False, partial(moves[was].append, to), 5 if made[was, to] == 1 else 2))
    seen = f", and the {moved} move{'s' if moved > 1 else ''} in recent history" if moved else ""
    doctype.remarks["lifecycle"] = f"From what these words usually mean{seen}. No other move is allowed."


def _states(counts: Counter[str], history: MoveCounts, offered: list[str]) -> list[str]:
    if not all(state.isprintable() and 0 < len(state) <= 40 for state, _ in counts.most_common(1)):
        return []
    total = counts.total()
    left = Counter(was for was, _ in history.elements())
    states = [
        state
        for state in without_typos(counts, _SPELLINGS)
        if state.isprintable()
        and state.strip()
        and (phase_of(state) is not None or counts[state] > 1 or total < 20 or left[state.casefold()])
    ]
    if not states:
        return []
    style: Callable[[str], str] = str.upper if states[0].isupper() else str.title if states[0][0].isupper() else str
    # A state that documents pass through may be held by none today.
    passed = [was for was, n in left.items() if was and was.isprintable() and (n > 1 or phase_of(was) is not None)]
    for word in (*passed, *offered):
        if not any(state.casefold() == word for state in (*states, *counts)):
            states.append(style(word))
    if total < 50 and all(phase_of(state) is not None for state in states):
        states += map(style, _states_to_come({state.casefold() for state in states}))
    return sorted(states, key=lambda state: WORKING + 0.5 if (phase := phase_of(state)) is None else phase)


def _states_to_come(words: set[str]) -> list[str]:
    """A young collection has not been through every state yet, and its first rejection must not be blocked."""
    phases = {phase_of(word) for word in words}
    if words & {"published", "live", "scheduled"}:
        usual = {"draft": {OPEN}, "published": {DONE}, "archived": {RETIRED}}
    elif words & {"open", "todo", "backlog", "done", "closed", "resolved", "fixed"}:
        usual = {"open": {OPEN}, "closed": {DONE}}
    else:
        usual = {"proposed": {OPEN}, "accepted": {AGREED, DONE}, "rejected": {DECLINED}, "superseded": {RETIRED}}
    return [word for word, wanted in usual.items() if not wanted & phases]


def _describe_start(doctype: DraftType, states: list[str], made: MoveCounts, questions: list[Question]) -> None:
    created = sum(made[None, state] for state in states)
    start = [state for state in states if phase_of(state) in (OPEN, WORKING, TRIAL) or made[None, state]]
    if not start or start == states:
        return

    def accept() -> None:
        doctype.spec["lifecycle"]["start"] = start

    if created >= _ENOUGH_CREATED:
        accept()
    else:
        questions.append(Question(f"Must a new {doctype.name} start as {' or '.join(start)}?", False, accept, 2))


def _is_allowed(was: str, to: str, made: MoveCounts, held: int) -> bool:
    """`held` is how many documents are known to have been in the state `was`."""
    before, after, count = phase_of(was), phase_of(to), made[was, to]
    if to.casefold() == "moved":
        return True
    is_usual = count >= 2 and count >= 0.2 * held
    if before is not None and before <= WORKING:
        return after != RETIRED or count > 0 or to.casefold() in ("archived", "replaced")
    if before is None:
        is_known = sum(n for (source, target), n in made.items() if source and was in (source, target)) >= 2
        return is_usual or (count > 0 and count >= made[to, was]) if is_known else True
    if after is None:
        return count > 0
    if after <= WORKING or after < before:
        return is_usual
    if before == DECLINED or (before == DONE and after == DECLINED):
        return count > 0 or to.casefold() == "archived"
    # A move may stay in one phase, as from deprecated to superseded, or from resolved to closed.
    return after > before or before == RETIRED or count > 0 or to.casefold() == "closed"
