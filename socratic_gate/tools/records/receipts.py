"""Receipts: a commit's verdict and the evidence behind it, kept in a git note and checked by evaluating again."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypedDict

from socratic_gate.errors import GateError
from socratic_gate.evidence.canon.sources import Canon
from socratic_gate.evidence.facts import Bit, CanonRecord, to_record
from socratic_gate.evidence.git.objects import Objects, Snapshot, from_root
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.evidence.plain import to_json
from socratic_gate.evidence.programs.outside import Evidence, Outside, OutsideInputs
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown, UnknownKind
from socratic_gate.gate.findings.causes import facts_of
from socratic_gate.gate.layers import Policies
from socratic_gate.gate.ranges import Range, range_run
from socratic_gate.gate.results import Report, combined, digest
from socratic_gate.gate.runs import Options, Run
from socratic_gate.logic.tree import Result, Truth, truth_name
from socratic_gate.outgoing import forget_secrets, masked, masked_data, masked_quote
from socratic_gate.policy.model import Rule
from socratic_gate.structs import NamedTuple, replace
from socratic_gate.tools.proof.policy_edits import policy_edits
from socratic_gate.tools.testing.examples import disagreements
from socratic_gate.version import __version__

RECEIPT_VERSION = 1
NOTES = "refs/notes/socratic-gate"

Receipt = dict[str, Any]

_MAX_PREMISES = 50
_PARTS = ("policy", "verdict", "evidence", "waivers", "steps")


class _LogEntry(TypedDict, total=False):
    answer: object
    # In place of an answer: the kind of unknown, and the reason.
    unknown: tuple[UnknownKind, str]


def _asked(ask: Callable[[], object]) -> _LogEntry:
    try:
        return {"answer": to_json(ask(), whole=True)}
    except Unknown as unknown:
        return {"unknown": (unknown.kind, unknown.reason)}


def _recorded(log: Mapping[str, _LogEntry], key: str) -> _LogEntry:
    return log.get(key) or log.get(masked(key)) or {"unknown": ("unreadable", "the receipt does not hold this")}


class _LoggedOutside(Outside):
    """Logs the answers of programs and canon. Given an earlier log, it answers from that and runs nothing."""

    def __init__(
        self, earlier: Mapping[str, _LogEntry] | None, log: dict[str, _LogEntry], inputs: OutsideInputs
    ) -> None:
        super().__init__(inputs)
        self.earlier = earlier
        self.log = log
        # Canon that git holds is read again, so a receipt cannot misreport it.
        specs = self.settings.canon.values()
        self.is_canon_tracked = all("run" not in spec and any(map(inputs.before.file, spec["paths"])) for spec in specs)
        self.canon = _LoggedCanon(self, self.canon)

    def through_log(self, question: Sequence[object], ask: Callable[[], object], afresh: bool = False) -> Any:
        """With `afresh`, the question is put even where there is an earlier log."""
        key = json.dumps(question, sort_keys=True)
        if key not in self.log:
            self.log[key] = _asked(ask) if self.earlier is None or afresh else _recorded(self.earlier, key)
        if "unknown" in self.log[key]:
            raise Unknown(*self.log[key]["unknown"])
        return self.log[key]["answer"]

    def _unless_head(self, files: Snapshot) -> list[str]:
        """A program may also be asked about the files as they were, and may then answer differently."""
        return [] if (tree := files.identity()) == self.inputs.head.tree else [tree]

    def command(self, name: str, head: Snapshot, files: Sequence[str] = ()) -> tuple[bool, Evidence]:
        question = ["command", name, *self._unless_head(head), *([list(files)] if files else [])]
        truth, evidence = self.through_log(question, partial(super().command, name, head, files))
        return truth, evidence

    def plugin(
        self, name: str, args: list[object], kwargs: dict[str, object], head: Snapshot
    ) -> tuple[Truth, bool, object]:
        question = ["plugin", name, args, kwargs, *self._unless_head(head)]
        truth, certified, evidence = self.through_log(question, partial(super().plugin, name, args, kwargs, head))
        return truth, certified, evidence

    def judge(
        self, question: str, head: Snapshot, path: str | None, quote: Callable[[], Evidence]
    ) -> tuple[bool, Evidence]:
        ask = partial(super().judge, question, head, path, quote)
        truth, evidence = self.through_log(["judge", question, path], ask)
        return truth, evidence


class _LoggedCanon(Canon):
    def __init__(self, outside: _LoggedOutside, real: Canon) -> None:
        super().__init__(real.sources)
        self.outside = outside

    def query(self, named: str, filter: Mapping[str, object]) -> list[CanonRecord]:
        def ask() -> dict[str, object]:
            records = Canon.query(self, named, filter)
            has_bits = any(isinstance(value, Bit) for each in records for value in each.values())
            return {"records": records, "bits": has_bits}

        question = ["canon", named, to_json(filter, whole=True)]
        answer = self.outside.through_log(question, ask, afresh=self.outside.is_canon_tracked)
        return [to_record(row, f"the {named} record in canon", answer["bits"]) for row in answer["records"]]


def make_receipt(git: Git, commit: str, now: datetime | None) -> Receipt:
    return _evaluate(git, commit, now, None)[0]


def _evaluate(git: Git, commit: str, now: datetime | None, earlier: Receipt | None) -> tuple[Receipt, Report]:
    """The commit is judged against its first parent, by that parent's policy."""
    # What is masked must not depend on which other commits were looked at first.
    forget_secrets()
    span = Range.parse(Objects(git), f"{commit}^..{commit}")
    span = replace(span, branch_name=earlier["branch"]) if earlier else span
    when = (now or datetime.now(UTC)).replace(microsecond=0)
    log: dict[str, _LogEntry] = {}
    steps: list[dict[str, object]] = []
    options = Options(now=when, open_outside=partial(_LoggedOutside, earlier["evidence"] if earlier else None, log))
    # A receipt from before there were `policy.weakened` and the policies of folders is verified without those.
    if is_recent := earlier is None or _release(earlier["program"]) >= (0, 3, 0):
        options = replace(options, compare_policies=policy_edits, try_examples=disagreements)
    run = range_run(Policies(span.objects), span, options)
    parts = Run(git, "push", [run, *(run.folder_runs if is_recent else ())], options).parts

    def observe(rule: Rule, result: Result, outcome: str) -> None:
        steps.append(_step(len(steps) + 1, rule, result, outcome))

    report = combined("push", [part.verdict(observe=observe) for part in parts])
    receipt = {
        "version": RECEIPT_VERSION,
        "program": __version__,
        "commit": commit,
        "branch": span.branch_name,
        "at": when.isoformat(),
        "policy": {"source": report.policy_source, "hash": report.policy_hash},
        "verdict": report.verdict,
        "waivers": [
            {"rule": f.rule, "path": f.path, "excuse": f.excuse} for f in report.findings if f.outcome == "waived"
        ],
        "steps": [{**step, "premises": _masked_premises(step)} for step in steps],
        "evidence": {question: masked_data(answer, masked_quote) for question, answer in log.items()},
    }
    receipt = masked_data(receipt)
    return {**receipt, "digest": digest(receipt)}, report


def _masked_premises(step: dict[str, Any]) -> list[dict[str, object]]:
    return [{**each, "evidence": masked_data(each["evidence"], masked_quote)} for each in step["premises"]]


def _step(number: int, rule: Rule, result: Result, outcome: str) -> dict[str, object]:
    scope: Scope = result.scope
    leaves: list[Result] = []
    waiting = [result]
    # Only the leaves that were read: the others had no part in the outcome.
    while waiting and len(leaves) < _MAX_PREMISES:
        each = waiting.pop()
        leaves += [each] if each.is_leaf else []
        waiting += reversed(each.seen or [])
    path = scope.own_file and from_root(scope.shared.library.folder, scope.own_file.path)
    subject = path or (scope.own_commit.sha if scope.own_commit else rule.each)
    return {
        "id": f"step-{number}",
        "premises": [
            {
                "leaf": leaf.node.text,
                "truth": truth_name(leaf.truth),
                "certified": leaf.certified,
                "evidence": facts_of(leaf),
            }
            for leaf in leaves
        ],
        "conclusion": {"rule": rule.id, "subject": subject, "outcome": outcome},
        "operator": "deductive" if result.certified else "heuristic",
        "confidence": float(result.sure is not None),
        "justification": rule.why,
    }


def notes_in(git: Git) -> dict[str, str]:
    """The blob of each commit's receipt."""
    rows = to_text(git.run("notes", f"--ref={NOTES}", "list")).splitlines()
    return {commit: blob for blob, commit in map(str.split, rows)}


def keep_receipt(git: Git, receipt: Receipt, force: bool) -> None:
    if not force and receipt["commit"] in notes_in(git):
        raise GateError(f"commit {receipt['commit'][:10]} already has a receipt", "--force replaces it")
    text = json.dumps(receipt, indent=1).encode()
    git.run("notes", f"--ref={NOTES}", "add", "--force", "--file=-", receipt["commit"], stdin=text)


class Verification(NamedTuple):
    # What is wrong with the receipt, or nothing.
    problem: str
    # The release that it names as its maker.
    program: str | None = None
    # What evaluating it again gave. Only this is shown, so a receipt's own claims never pass for checked ones.
    again: Receipt | None = None
    # The parts that another release recorded otherwise.
    unconfirmed: tuple[str, ...] = ()


def verify_receipt(git: Git, commit: str, note: bytes) -> Verification:
    try:
        kept = json.loads(note)
        if kept["version"] > RECEIPT_VERSION:
            message = f"the receipt of {commit[:10]} is of version {kept['version']}"
            raise GateError(message, "it was made by a newer socratic-gate: upgrade to verify it")
        if kept["digest"] != digest({key: value for key, value in kept.items() if key != "digest"}):
            return Verification("it has been altered since it was made")
        if kept["commit"] != commit:
            return Verification(f"it was made for another commit, {kept['commit'][:10]}")
        return _compare(kept, *_evaluate(git, commit, datetime.fromisoformat(kept["at"]), kept))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return Verification("it is not a receipt")


def _compare(kept: Receipt, again: Receipt, report: Report) -> Verification:
    program, again = kept["program"], json.loads(json.dumps(again))
    differing = tuple(part for part in _PARTS if kept[part] != again[part])
    if _release(program) < _release(__version__):
        # Packs and evaluation change from release to release. The policy's commit and the verdict may not.
        if _rests_on_missing_evidence(kept, again, report):
            return Verification("it lacks outside evidence that this release needs for a verdict", program)
        wrong = ["policy"] if kept["policy"]["source"] != again["policy"]["source"] else []
        wrong += [part for part in differing if part == "verdict"]
    elif program != __version__:
        wrong = [part for part in differing if _decided(kept, part) != _decided(again, part)]
    else:
        wrong = list(differing)
    if wrong:
        return Verification(f"evaluating it again disagrees with its {wrong[0]}", program)
    return Verification("", program, again, differing)


def _release(version: str) -> tuple[int, ...]:
    match = re.fullmatch(r"(\d+)\.(\d+)\.(\d+)(?:(?:a|b|rc|\.dev|\.post)\d+)*", version, re.ASCII)
    if match is None:
        raise ValueError(f"{version} is not a release")
    return tuple(map(int, match.groups()))


def _decided(receipt: Receipt, part: str) -> object:
    """A part without its wording, which a newer release may have changed."""
    if part == "steps":
        return [step["conclusion"] for step in receipt[part]]
    if part == "waivers":
        return [(waiver["rule"], waiver["path"]) for waiver in receipt[part]]
    return receipt[part]


def _rests_on_missing_evidence(kept: Receipt, again: Receipt, report: Report) -> bool:
    """A question with no recorded answer is unknown, and so blocks. That must not confirm a recorded block."""
    is_missing = any("unknown" in entry and key not in kept["evidence"] for key, entry in again["evidence"].items())
    could_block = any(each.outcome == "unknown" and each.severity in ("confirm", "block") for each in report.findings)
    blocks_anyway = any(each.outcome == "fail" and each.blocking for each in report.findings)
    return is_missing and could_block and not blocks_anyway
