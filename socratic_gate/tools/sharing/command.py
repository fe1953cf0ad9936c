from __future__ import annotations

from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.git.repository import Git
from socratic_gate.options import ProgressBar
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.lock import Lock
from socratic_gate.policy.model import Policy
from socratic_gate.report.formats import write_answer
from socratic_gate.report.lines import Line, count_of
from socratic_gate.tools.backtest.command import backtest_lines
from socratic_gate.tools.proof.diff_command import diff_lines
from socratic_gate.tools.proof.policy_edits import TRAILER, TRAILER_NOTE, needs_trailer
from socratic_gate.tools.sharing.draft import Draft
from socratic_gate.tools.sharing.operations import Update, add, pinned, plan_update, remove

# What each action takes.
_TAKES = {
    "add": ("what", "ref", "path", "name"),
    "update": ("what", "ref", "check", "yes"),
    "list": (),
    "remove": ("what",),
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=list(_TAKES), help="what to do")
    about = "for add, a git URL or a path; for remove, a pack; for update, a pack (default: all)"
    parser.add_argument("what", nargs="?", metavar="URL|NAME", help=about)
    about = "a tag, branch or commit (default: the highest version tag, else the default branch)"
    parser.add_argument("--ref", action="once", help=about)
    parser.add_argument("--path", action="once", metavar="DIR", help="add: the pack's folder in its repository")
    parser.add_argument("--name", action="once", help="add: what to call it (default: the name of its folder)")
    parser.add_argument("--check", action="store_true", help="update: write nothing, and exit 1 if one is newer")
    parser.add_argument("--yes", action="store_true", help="update: take it even if it weakens the policy")
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    action = arguments.action
    for name in ("what", "ref", "path", "name", "check", "yes"):
        if getattr(arguments, name) not in (None, False) and name not in _TAKES[action]:
            raise GateError(f"`pack {action}` takes no {'name' if name == 'what' else f'--{name}'}")
    if action in ("add", "remove") and arguments.what is None:
        raise GateError(f"`pack {action}` needs {'a URL or a path' if action == 'add' else 'the name of a pack'}")
    with Git() as git:
        if not git.has_worktree:
            raise GateError("there is no working tree here", "run this in a clone, and push the result")
        act = {"add": _add, "update": _update, "list": _list, "remove": _remove}[action]
        return act(git, Draft(git.top), arguments)


def _tell_with_trailer(
    git: Git, draft: Draft | None, arguments: Namespace, data: dict[str, object], lines: list[Line]
) -> None:
    trailer = TRAILER if draft and needs_trailer(git, draft) else None
    write_answer(
        arguments.format, {**data, "trailer": trailer}, [*lines, [(TRAILER_NOTE, "yellow")]] if trailer else lines
    )


def _rule_count(policy: Policy, pack: str) -> str:
    return count_of(sum(rule.pack == pack for rule in policy.rules), "rule")


def _trust_note(policy: Policy, draft: Draft) -> list[Line]:
    commands = any(name.startswith(f"{pack.name}.") for name in policy.settings.commands for pack in policy.packs)
    specs = policy.settings.programs.values()
    named = (path for spec in specs for path in (*spec.get("paths", ()), *spec.get("run", ())))
    if commands or any(path in draft.copied for path in named):
        return [[("Read any of a pack's programs that are new or changed, then run `socratic-gate trust`.", "yellow")]]
    return []


def _add(git: Git, draft: Draft, arguments: Namespace) -> int:
    name, draft = add(draft, arguments.what, arguments.ref, arguments.path or ".", arguments.name)
    policy, pin = load_policy(draft), pinned(draft, name)
    note = _trust_note(policy, draft)
    draft.refuse_unstorable(git)
    draft.write()
    lines: list[Line] = [
        [(f"added {name} {pin.ref}", "bold green"), (f", with {_rule_count(policy, name)}", "")],
        [(f"See what it finds with `socratic-gate check --all`, then commit {draft.home}/.", "")],
    ]
    write_answer(arguments.format, {"name": name, **pin._asdict(), "files": sorted(draft.changes)}, lines + note)
    return 0


def _remove(git: Git, draft: Draft, arguments: Namespace) -> int:
    draft, policy = remove(draft, arguments.what)
    draft.write()
    lines: list[Line] = [[(f"removed {arguments.what}", "bold")]]
    if policy is None:
        lines.append([(f"No rule is left{': add one, or delete the policy' if draft.paths else ''}.", "yellow")])
    _tell_with_trailer(git, draft, arguments, {"name": arguments.what, "files": sorted(draft.changes)}, lines)
    return 0


def _list(git: Git, draft: Draft, arguments: Namespace) -> int:
    policy = load_policy(draft) if draft.paths else Policy()
    pins, used = Lock(draft).pins, {pack.name: pack for pack in policy.packs}
    rows, lines = [], list[Line]()
    for name in {**used, **pins}:
        pin, about = pins.get(name), used[name].about if name in used else ""
        rules = [rule.id for rule in policy.rules if rule.pack == name]
        row = {"name": name, "about": about, "shared": pin is not None, "used": name in used, "rules": rules}
        rows.append({**row, **(pin._asdict() if pin else {})})
        said = (
            f"{_rule_count(policy, name)}, from {used[name].origin}" if name in used else "copied, but not under `use`"
        )
        lines.append([(name, "bold"), (f": {said}", "")])
    write_answer(arguments.format, {"packs": rows}, lines or ["the policy uses no pack"])
    return 0


def _update(git: Git, draft: Draft, arguments: Namespace) -> int:
    names = list(Lock(draft).pins) if arguments.what is None else [arguments.what]
    if arguments.ref is not None and len(names) != 1:
        raise GateError("--ref needs the name of a pack")
    rows, lines, weaker = [], list[Line](), None
    with ProgressBar() as progress:
        for name in names:
            update = plan_update(git, draft, name, arguments.ref, progress)
            outcome = _outcome(update, arguments)
            if update.may_weaken:
                weaker = update.draft
            if update.draft and outcome == "updated":
                draft = update.draft
            rows.append(_row(update, outcome))
            lines += _update_lines(update, outcome)
    if draft.changes:
        lines += _trust_note(load_policy(draft), draft)
        draft.refuse_unstorable(git)
        draft.write()
    _tell_with_trailer(git, weaker, arguments, {"packs": rows}, lines or [[("the policy has no shared pack", "")]])
    return int(any(row["outcome"] in ("available", "refused") for row in rows))


def _outcome(update: Update, arguments: Namespace) -> str:
    if update.draft is None:
        return "current"
    if arguments.check:
        return "available"
    return "refused" if update.may_weaken and not arguments.yes else "updated"


def _row(update: Update, outcome: str) -> dict[str, object]:
    return {
        "name": update.name,
        "outcome": outcome,
        "old": update.old._asdict(),
        "new": update.new._asdict(),
        "diff": update.diff,
        "backtest": update.backtest and update.backtest.to_dict(),
        "notes": update.notes,
    }


def _update_lines(update: Update, outcome: str) -> list[Line]:
    name = update.name
    old, new = (pin.ref if pin.kind == "tag" else pin.commit[:10] for pin in (update.old, update.new))
    if outcome == "current":
        return [[(f"{name} {old} is up to date", "")]]
    last = {
        "updated": (f"updated {name} to {new}", "bold green"),
        "available": (f"`socratic-gate pack update {name}` would take {new}", "bold"),
        "refused": (f"{name} was not updated: {new} may let more through, so it needs --yes", "bold red"),
    }
    return [
        [(f"{name}: {old} -> {new}", "bold")],
        *(diff_lines(update.diff) if update.diff else ()),
        *([[], *backtest_lines(update.backtest)] if update.backtest else ()),
        *([("note: ", "bold"), (note, "")] for note in update.notes),
        [last[outcome]],
    ]
