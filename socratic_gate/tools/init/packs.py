"""Which packs suit a repository, going by its commit messages and the files that it keeps."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from socratic_gate.evidence.git.commits import Commit, read_commits
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.git.repository import to_text
from socratic_gate.policy.packs import Pack, open_pack
from socratic_gate.syntax.globs import compile_globs
from socratic_gate.syntax.nodes import Node
from socratic_gate.tools.backtest.replay import title_of
from socratic_gate.tools.init.draft import DraftPolicy, PackSettings, PackUse, Question
from socratic_gate.tools.init.history import History
from socratic_gate.tools.init.survey import MANIFEST, Survey, glob_for

_RECENT = 100
_MIGRATION_FOLDER = re.compile(r"(?i)migrat|^(versions|schema|sql|evolutions)$")
_AGENT_FILE = re.compile(
    r"(.*/)?(AGENTS|CLAUDE|GEMINI)\.md|\.(claude|codex|cursor|gemini|opencode)/.*|\.cursorrules|opencode\.jsonc?"
    r"|\.github/(copilot-instructions\.md|(instructions|hooks)/.*)"
)


class _PackOffer(NamedTuple):
    use: PackUse
    # Where the evidence is mixed: what to ask, and the likelier answer.
    question: str = ""
    default: bool = False


def choose_packs(survey: Survey, history: History, draft: DraftPolicy, questions: list[Question]) -> None:
    """Add to the packs that the team's own settings have called for."""
    git, own = survey.git, survey.own
    listed = git.run("rev-list", "--ignore-missing", "--no-merges", f"-{_RECENT}", "HEAD", "--")
    commits = [commit for commit in read_commits(git, to_text(listed).split()) if _is_ordinary(commit)]
    draft.squashing = _squashing(read_commits(git, history.commits[:_RECENT]))
    sought = {
        "conventional-commits": ("conventional commit messages", _messages(commits, bool(draft.squashing))),
        "dco": ("sign-offs", _sign_offs(commits)),
        "migrations": ("migrations", _migrations(own)),
        "lockfiles": ("lockfiles", _locks(own)),
        "changelog": ("a changelog that changes with the code", _changelog(own, history.steps)),
        "dependencies": ("package manifests", _dependencies(own)),
        "github-actions": ("GitHub workflows", _workflows(survey.files)),
        "links": ("Markdown", _links(own)),
        "paired": ("LINT.IfChange markers", _paired(survey)),
        "ratchet": ("an agent's files", _for_agents(survey, "ratchet", "nobody weakens the tests or checks unasked")),
        "agent-guard": ("an agent's files", _for_agents(survey, "agent-guard", "no agent gets around the gate")),
    }
    for pack, (what, suggestions) in sought.items():
        if draft.use_of(pack):
            continue
        suggestion = next(suggestions, None)
        if suggestion is None:
            draft.not_found += [] if what in draft.not_found else [what]
        elif suggestion.question:
            accept = partial(draft.uses.append, suggestion.use)
            questions.append(Question(suggestion.question, suggestion.default, accept, 1))
        else:
            draft.uses.append(suggestion.use)


def _squashing(landed: Sequence[Commit]) -> str:
    """The sign that branches are squashed, if there is one. The other commits may have been pushed directly."""
    squashed = sum(title_of(commit) is not None for commit in landed)
    is_habit = squashed >= max(3, len(landed) / 4, 4 * sum(commit.is_merge for commit in landed))
    return f"{squashed} of the last {len(landed)} changes end in a pull request's number" if is_habit else ""


def _is_ordinary(commit: Commit) -> bool:
    """Not one whose message a tool wrote."""
    subject = commit.parsed.subject
    return not (commit.parsed.is_fixup or subject.startswith("Revert ") or subject.lower() == "initial commit")


def _by_share(use: PackUse, count: int, total: int, question: str) -> Iterator[_PackOffer]:
    if count >= 3 and count >= 0.9 * total:
        yield _PackOffer(use)
    elif count and count >= 0.4 * total:
        yield _PackOffer(use, f"{question} {count} of the last {total} do.", count >= 2 and count >= 0.75 * total)


def _without_bots(commits: Sequence[Commit], complies: Callable[[Commit], object]) -> tuple[list[Commit], PackSettings]:
    """Leave out the bots that do not keep a habit, and give the setting that exempts them."""
    bots = {commit.author.name for commit in commits if commit.author.name.endswith("[bot]") and not complies(commit)}
    return [commit for commit in commits if commit.author.name not in bots], {"bots": sorted(bots)} if bots else {}


def _messages(commits: Sequence[Commit], is_squashed: bool) -> Iterator[_PackOffer]:
    usual = default_of("conventional-commits", "types")
    commits, settings = _without_bots(commits, lambda commit: commit.parsed.part("type") in usual)
    types = Counter(commit.parsed.part("type") for commit in commits)
    count = sum(types[type] for type in usual)
    own = sorted(type for type, n in types.items() if type and n >= 2 and type.islower() and type not in usual)
    # "parser: close the file" has the same shape, but names a part of the project and not a type.
    if count >= len(commits) / 2:
        count += sum(types[type] for type in own)
    if own:
        settings["types"] = [*usual, *own]
    if is_squashed:
        # History holds only the titles, and says nothing of the messages on a branch.
        settings["check"] = "title"
    use = PackUse("conventional-commits", f"{count} of the last {len(commits)} commits are written so", settings)
    yield from _by_share(use, count, len(commits), "Must messages follow Conventional Commits?")


def _sign_offs(commits: Sequence[Commit]) -> Iterator[_PackOffer]:
    commits, settings = _without_bots(commits, lambda commit: commit.trailers("Signed-off-by"))
    signed = [(commit, lines) for commit in commits if (lines := commit.trailers("Signed-off-by"))]
    by_author = sum(f"<{commit.author.email}>".lower() in " ".join(lines).lower() for commit, lines in signed)
    if by_author < 0.9 * len(signed):
        settings["match_author"] = False
    use = PackUse("dco", f"{len(signed)} of the last {len(commits)} commits are signed off", settings)
    yield from _by_share(use, len(signed), len(commits), "Must commits carry a Signed-off-by line?")


def _migrations(paths: Sequence[str]) -> Iterator[_PackOffer]:
    usual = default_of("migrations", "paths")
    is_usual = compile_globs(tuple(usual)).match
    # The folder's name alone would also take in the source of a migration tool, or a guide to upgrading.
    numbered = re.compile(r"[Vv]?[0-9]|[0-9a-f]{12}_")
    folders = set()
    for path in paths:
        parts = path.split("/")
        if path.endswith((".md", ".mdx", ".rst", ".txt")) or not (path.endswith(".sql") or is_usual(path)):
            continue
        for depth, part in enumerate(parts[:-1], 1):
            if _MIGRATION_FOLDER.search(part) and numbered.match(parts[depth]):
                folders.add("/".join(parts[:depth]))
    if folders:
        globs = [f"{glob_for(folder)}/**" for folder in sorted(folders)]
        is_default = all(is_usual(f"{folder}/1.sql") for folder in folders)
        settings: PackSettings = (
            {} if is_default else {"paths": [*globs, *(glob for glob in usual if glob.startswith("!"))]}
        )
        yield _PackOffer(PackUse("migrations", f"those in {_example_of(folders)} never change once merged", settings))


def _locks(paths: Sequence[str]) -> Iterator[_PackOffer]:
    names = set(default_of("lockfiles", "lockfiles"))
    if found := [path for path in paths if posixpath.basename(path) in names]:
        yield _PackOffer(PackUse("lockfiles", f"{_example_of(found)} must keep up with the manifest", {}))


def _changelog(paths: Sequence[str], steps: Sequence[Sequence[Delta]]) -> Iterator[_PackOffer]:
    is_log, needs_entry = (compile_globs(tuple(default_of("changelog", key))).match for key in ("changelog", "paths"))
    if found := [path for path in paths if is_log(path)]:
        due = [step for step in steps[:_RECENT] if any(needs_entry(delta.path) for delta in step)]
        count = sum(any(is_log(delta.path) for delta in step) for step in due)
        use = PackUse("changelog", f"a change to the product adds to {_example_of(found)}", {})
        if len(due) < 5 or 0.2 * len(due) <= count < 0.8 * len(due):
            question = f"Must each change to the product add to {_example_of(found)}?"
            yield _PackOffer(use, question, count >= 2 and count >= len(due) / 2)
        elif count >= 0.8 * len(due):
            yield _PackOffer(use)


def _dependencies(paths: Sequence[str]) -> Iterator[_PackOffer]:
    if found := [path for path in paths if MANIFEST.fullmatch(posixpath.basename(path))]:
        yield _PackOffer(PackUse("dependencies", f"a new dependency in {_example_of(found)} gets a second look", {}))


def _workflows(paths: Collection[str]) -> Iterator[_PackOffer]:
    if any(path.startswith(".github/workflows/") and path.endswith((".yml", ".yaml")) for path in paths):
        yield _PackOffer(PackUse("github-actions", "workflows pin their actions, and ask for few permissions", {}))


def _links(paths: Sequence[str]) -> Iterator[_PackOffer]:
    if any(path.endswith((".md", ".markdown")) for path in paths):
        yield _PackOffer(PackUse("links", "relative links in Markdown lead somewhere", {}))


def _paired(survey: Survey) -> Iterator[_PackOffer]:
    # The working tree is searched, since a partial clone may lack the other files.
    _, listed, _ = survey.git.attempt("grep", "-z", "-l", "-I", "-F", "--no-color", "-e", "LINT.ThenChange(")
    if found := set(to_text(listed).split("\0")).intersection(survey.own):
        yield _PackOffer(PackUse("paired", f"the regions marked in {_example_of(found)} change together", {}))


def _for_agents(survey: Survey, pack: str, effect: str) -> Iterator[_PackOffer]:
    if found := [path for path in survey.files if _AGENT_FILE.fullmatch(path) and not survey.is_borrowed(path)]:
        yield _PackOffer(PackUse(pack, f"agents work here, going by {_example_of(found)}: {effect}", {}))


def _example_of(paths: Collection[str]) -> str:
    return min(paths, key=lambda path: (len(path), path)) + (" and others" if len(paths) > 1 else "")


@cache
def shipped(pack: str) -> Pack:
    """As it is when a policy sets nothing."""
    return open_pack(Node(pack, 1, 1))


def default_of(pack: str, setting: str) -> list[str]:
    """A setting's items. Those of a mapping are the items of all its lists."""
    value = shipped(pack).data[setting]
    lists = value.values() if isinstance(value, dict) else [value]
    return [item for items in lists if isinstance(items, list) for item in items]


def rules_of(pack: str) -> list[str]:
    return list(shipped(pack).section("rules"))
