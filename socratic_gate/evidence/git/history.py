"""Branches: where the targets stand, and which commits the change's branch has."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence

from socratic_gate.errors import GateError
from socratic_gate.evidence.facts import Facts, RefName, fact
from socratic_gate.evidence.git.commits import Commit, read_commits, tree_of
from socratic_gate.evidence.git.diffs import Delta, diff_trees
from socratic_gate.evidence.git.objects import DAMAGED
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.reads import Reads
from socratic_gate.structs import Memo, Struct, lazy, replace
from socratic_gate.syntax.globs import compile_globs

USUAL_DEFAULTS = ("main", "master")
SHALLOW = "fetch it with `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout"
_LIST_REFS = "for-each-ref", "--format=%(refname) %(objectname) %(symref)"


class Target(Struct):
    name: str
    oid: str
    # Whether it is this clone's own branch, for want of a remote's.
    is_local: bool = False


def is_glob(pattern: str) -> bool:
    return pattern.startswith("!") or any(letter in pattern for letter in "*?[{")


def short_name(ref: str) -> str:
    """A branch's name without `refs/heads/` or its remote."""
    if ref.startswith("refs/remotes/"):
        return ref.split("/", 3)[-1]
    return ref.removeprefix("refs/heads/")


def list_refs(git: Git, patterns: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Each ref with its object and, if it is symbolic, the ref that it stands for."""
    listed = git.run(*_LIST_REFS, *patterns)
    return {ref: (oid, link) for ref, oid, link in (row.split(" ") for row in to_text(listed).split("\n")[:-1])}


class Branches:
    """What a clone knows of its remote's branches. The remote's copy comes first: that is what a push is judged by."""

    def __init__(self, git: Git, remote: str = "origin") -> None:
        self.git = git
        # A push to a fork, or to a URL, is still work for origin's target.
        self.remotes = [each for each in dict.fromkeys((remote, "origin")) if not set(each) & set(":*?[\\")]

    def default(self) -> Target | None:
        return self._first(None)

    def named(self, name: str) -> Target | None:
        return self._first(name)

    def matching(self, globs: Sequence[str]) -> list[Target]:
        wanted = compile_globs(tuple(globs), exact=True)
        places = [f"refs/remotes/{remote}/" for remote in self.remotes] + ["refs/heads/"]
        found = list_refs(self.git, [place + root for place in places for root in wanted.roots])
        for place in places:
            named = {
                ref.removeprefix(place): oid for ref, (oid, link) in found.items() if ref.startswith(place) and not link
            }
            if targets := [Target(name, named[name], place == "refs/heads/") for name in named if wanted.match(name)]:
                return targets
        return []

    def _first(self, name: str | None) -> Target | None:
        found = list_refs(self.git, _candidates(name, [*self.remotes, "*"]))
        holders = {ref.split("/")[2] for ref in found if ref.startswith("refs/remotes/")}
        # The only remote that has the target stands in for origin, whatever it is called.
        for ref in _candidates(name, [*self.remotes, *holders] if len(holders) == 1 else self.remotes):
            oid, link = found.get(ref, ("", ""))
            # A remote's HEAD that is no link is a branch that someone gave that name.
            if oid and (link or not ref.endswith("/HEAD")):
                return Target(short_name(link or ref), oid, (link or ref).startswith("refs/heads/"))
            # Git leaves out a ref that it cannot read. origin/HEAD often outlives its branch, which is harmless.
            if not ref.endswith("/HEAD") and os.path.isfile(os.path.join(self.git.common_dir, ref)):
                raise GateError(f"git cannot read the target branch {ref}", DAMAGED)
        return None


def look_ahead(git: Git) -> None:
    """Start what every check of work in a clone asks of git, so that it runs while Python loads the gate."""
    git.expect_objects()
    git.expect(*_LIST_REFS, *_candidates(None, ["origin", "*"]))


def _candidates(named: str | None, remotes: Sequence[str]) -> list[str]:
    refs = [] if named else [f"refs/remotes/{remote}/HEAD" for remote in remotes]
    for name in [named] if named else USUAL_DEFAULTS:
        refs += [f"refs/remotes/{remote}/{name}" for remote in remotes]
        refs += [f"refs/heads/{name}", f"refs/remotes/{name}", name]
    return [ref for ref in refs if ref.startswith("refs/")]


def refuse_ambiguous(git: Git, revision: str) -> None:
    """Git prefers a tag to a branch of the same name, and anyone who can push can make a tag."""
    name = revision.replace("^", "~").replace("@{", "~").partition("~")[0]
    if name in ("HEAD", "@", "") or ":" in name or set(name) & set("*?[\\") or name.startswith("-"):
        return
    exact = [place + name for place in ("", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/")]
    exact = [ref for ref in (*exact, f"refs/remotes/{name}/HEAD") if ref.startswith("refs/")]
    found = list_refs(git, [*exact, f"refs/remotes/*/{name}"])
    if name in found:
        return
    meant = [ref for ref in exact if ref in found]
    if f"refs/tags/{name}" in found:
        # A checkout in CI has no branches of its own, so there the tag would be all that git finds.
        meant += [ref for ref in found if ref.startswith("refs/remotes/") and short_name(ref) == name]
    if len(meant) > 1 and len({git.line("rev-parse", "--verify", "--quiet", f"{ref}^{{}}") for ref in meant}) > 1:
        raise GateError(
            f'"{name}" is ambiguous: it could be {" or ".join(meant)}', "write the one that you mean in full"
        )


def resolve(git: Git, revision: str) -> str | None:
    if not revision or revision.startswith("-") or "\0" in revision:
        return None
    # After a colon, as in `:/words`, a suffix would be read as more words.
    name = git.line("rev-parse", "--quiet", "--verify", revision) if ":" in revision else revision
    return name and git.line("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")


def commit_named(git: Git, revision: str) -> str:
    refuse_ambiguous(git, revision)
    oid = resolve(git, revision)
    if oid is None:
        hint = SHALLOW if git.is_shallow else "check the name, or fetch it"
        raise GateError(f'there is no commit "{revision}"', hint)
    return oid


def is_ancestor(git: Git, earlier: str, later: str) -> bool:
    return git.ask("merge-base", "--is-ancestor", earlier, later) is not None


def current_branch(git: Git) -> str | None:
    ref = git.line("symbolic-ref", "--quiet", "HEAD")
    return ref and short_name(ref)


def merge_bases(git: Git, target: str, tips: Sequence[str]) -> list[str]:
    """The merge bases of the target and `tips`. Criss-cross merges give several, and unrelated histories none."""
    if target in tips or not tips:
        return [target] if tips else []
    status, output, complaint = git.attempt("merge-base", "--all", target, *tips)
    # A missing commit gives the same status as unrelated histories.
    if status not in (0, 1) or (status and _is_cut(git, [target, *tips])):
        raise GateError(f"git merge-base failed: {complaint or f'exit status {status}'}", DAMAGED)
    bases = to_text(output).split()
    if not bases and git.is_shallow:
        raise GateError("this shallow clone lacks the history that joins the change to its target", SHALLOW)
    return bases


def base_tree(git: Git, target: str | None, tips: Sequence[str]) -> str:
    """All that the tips have of the target."""
    return _tree_of_bases(git, merge_bases(git, target, tips) if target else [], target)


def _tree_of_bases(git: Git, bases: Sequence[str], target: str | None) -> str:
    if len(bases) < 2 or target is None:
        return tree_of(git, bases[0] if bases else None)
    from socratic_gate.evidence.git.merges import merged_bases

    return merged_bases(git, bases, target)


def automatic_tree(git: Git, parents: Sequence[str], target: str | None) -> str:
    """What git makes of a merge's parents unaided, by the target's attributes. It may hold conflict markers."""
    from socratic_gate.evidence.git.merges import automatic_merge

    return automatic_merge(git, parents, target)


def _is_cut(git: Git, tips: Sequence[str]) -> bool:
    return git.attempt("rev-list", "--quiet", *tips, "--")[0] != 0


def follow_renames(origins: dict[str, str], deltas: Sequence[Delta]) -> dict[str, str]:
    """`origins` gives each renamed file's first path. This brings it up to date with one more commit."""
    moves = {
        delta.path: origins.get(delta.old_path, delta.old_path) for delta in deltas if delta.path != delta.old_path
    }
    # A new file has no past, even where a renamed one once stood.
    moves |= {delta.path: delta.path for delta in deltas if delta.old is None and delta.path in origins}
    return origins | moves if moves else origins


class Targets(Struct):
    default: Target | None
    # The names and globs of the policy's `target`; empty if the default branch is the only one.
    listed: Sequence[str]
    # Those that exist, in the order in which they are listed.
    existing: Sequence[Target]

    def includes(self, branch: str) -> bool:
        """Whether a branch of this name is a target, or would be one if it were made."""
        names = [short_name(name).removeprefix("origin/") for name in self.listed if not is_glob(name)]
        globs = tuple(filter(is_glob, self.listed))
        return (
            branch in names
            or bool(globs and compile_globs(globs, exact=True).match(branch))
            or self.named(branch) is not None
        )

    def named(self, branch: str | None) -> Target | None:
        return next((target for target in self.existing if target.name == branch), None)

    def settled(self, but: str | None) -> list[str]:
        """The tips of the remote's other targets. Their commits have met the commit rules already."""
        return [target.oid for target in self.existing if target.name != but and not target.is_local]

    def settled_before(self, git: Git, own: Target | None, tip: str) -> list[str]:
        """As `settled`, once a push to a target has been made, which may have moved the other targets too.

        Each target answers for its own first-parent line, so only what it merges from another's is settled.
        """
        since = [f"^{own.oid}"] if own else []
        merges = to_text(git.run("rev-list", "--first-parent", "--merges", "--parents", tip, *since, "--"))
        merged = {parent for line in merges.splitlines() for parent in line.split()[2:]}
        others = self.settled(but=own.name if own else None) if merged else []
        theirs = to_text(git.run("rev-list", "--first-parent", *others, "--")).split() if others else []
        return sorted(merged.intersection(theirs))

    def older_than(self, branch: str) -> Targets:
        """After a push, a target's age cannot be told. A fixed order stops two new ones vouching for each other."""
        older = [
            each for each in self.existing if each.name < branch or (self.default and each.name == self.default.name)
        ]
        return replace(self, existing=older or ([self.default] if self.default else self.existing))

    def nearest(self, git: Git, tips: Sequence[str]) -> list[Target]:
        """Those beyond which the tips have the fewest commits."""
        # Of those that stand at one commit, the first that is listed counts.
        distinct = list({target.oid: target for target in reversed(self.existing)}.values())[::-1]
        if len(distinct) < 2 or not tips:
            return distinct[:1]
        beyond = [int(git.run("rev-list", "--count", *tips, f"^{target.oid}", "--")) for target in distinct]
        return [target for target, count in zip(distinct, beyond, strict=True) if count == min(beyond)]


class Branch(Facts):
    """The commits on `tips` that are not on `since`, and the one being made, if any."""

    def __init__(
        self,
        git: Git,
        target: Target | None,
        since: str | None,
        tips: Sequence[str],
        draft: Commit | None = None,
        *,
        name: str | None = None,
        signers: str | None = None,
        target_name: str | None = None,
        settled: Sequence[str] = (),
        is_squashed: Callable[[], bool] = lambda: False,
        stands_alone: bool = False,
    ) -> None:
        """`signers` is the text of the policy's allowed-signers file. `target_name` names a target yet to be made.

        `settled` are the tips of other targets. `is_squashed` tells whether the commits will land as one.
        With `stands_alone` they will not be merged, so nothing that the target did after the fork bears on them.
        """
        self.git = git
        self.merges_into = target
        self.since = since
        self.tips = tips
        self.draft = draft
        self._name = name
        self.target_name = target_name or (target.name if target else None)
        self.signers = signers
        self.is_squashed = is_squashed
        self.stands_alone = stands_alone
        self._settled = settled
        self._bases: dict[str, tuple[str, ...]] = {}
        self._memo = Memo()
        if draft:
            draft.is_squashed = is_squashed

    def label(self) -> str:
        return "the branch"

    @fact("text", "The name of the branch, without `refs/heads/`.", Reads(branch_name=True))
    def name(self) -> str:
        name = current_branch(self.git) if self.draft else self._name
        if name is None:
            raise Unknown("pending", "this is on no branch yet")
        return RefName(name)

    @fact("text", "The name of the branch that it merges into. Absent if there is none.")
    def target(self) -> str:
        if self.target_name is None:
            raise Unknown("absent", "there is no target branch", None, "name one with `target` in the policy")
        return RefName(self.target_name)

    @fact("list of commit", "The commits that are not on the target, oldest first.", Reads(change=True))
    def commits(self) -> list[Commit]:
        return [*self.stored, self.draft] if self.draft else self.stored

    @lazy
    def stored(self) -> list[Commit]:
        if not self.tips or list(self.tips) == [self.since]:
            return []
        ends = [*self.tips, *([f"^{self.since}"] if self.since else [])]
        oids = to_text(self.git.run("rev-list", "--topo-order", "--reverse", *ends, "--")).split()
        commits = read_commits(self.git, oids)
        for commit in commits:
            commit.verify, commit.is_squashed = self._verify, self.is_squashed
        return commits

    def up_to(self, commit: Commit) -> Branch:
        """The branch as it was when a stored commit was its last."""
        return self._like([commit.sha], None, current_branch(self.git) if self.draft else self._name, self._settled)

    def with_settled(self, tip: str) -> Branch:
        """The same, except that the commits up to this one are not judged again."""
        return self._like(self.tips, self.draft, self._name, [*self._settled, tip])

    def _like(self, tips: Sequence[str], draft: Commit | None, name: str | None, settled: Sequence[str]) -> Branch:
        other = Branch(self.git, self.merges_into, self.since, tips, draft, name=name, is_squashed=self.is_squashed)
        other.signers, other.target_name, other._settled = self.signers, self.target_name, settled
        return other

    @lazy
    def unsettled(self) -> list[Commit]:
        """The stored commits that no target has had yet."""
        if not self._settled or not self.stored:
            return self.stored
        ends = "\n".join([*self.tips, *(f"^{oid}" for oid in (self.since, *self._settled) if oid), ""])
        new = set(to_text(self.git.run("rev-list", "--stdin", stdin=ends.encode())).split())
        return [commit for commit in self.stored if commit.oid in new]

    def _verify(self, commit: Commit) -> str | None:
        if not commit.signature:
            return None
        from socratic_gate.evidence.git.signatures import is_good

        letter, signer = self._signatures.get(commit.sha, (None, ""))
        return signer if is_good(letter, "SSH SIGNATURE" in commit.signature, self.signers is not None) else None

    @lazy
    def _signatures(self) -> Mapping[str, tuple[str, str]]:
        from socratic_gate.evidence.git.signatures import verify

        return verify(self.git, [commit for commit in self.stored if commit.signature], self.signers)

    def require_whole_history(self) -> None:
        with open(os.path.join(self.git.common_dir, "shallow"), encoding="ascii") as stream:
            cut = set(stream.read().split())
        if any(commit.oid in cut and commit.parents for commit in self.stored):
            raise GateError("this shallow clone holds only part of the commits to check", SHALLOW)

    @lazy
    def steps(self) -> dict[str | None, list[Delta]]:
        """How each stored commit differs from its first parent."""
        trees = {commit.oid: commit.tree for commit in self.stored}
        pairs = []
        for commit in self.stored:
            parent = commit.parents[0] if commit.parents else None
            pairs.append((trees.get(parent) or tree_of(self.git, parent), commit.tree or ""))
        return dict(zip(trees, diff_trees(self.git, pairs), strict=True))

    def own_changes(self, commit: Commit) -> list[Delta]:
        """What a stored commit answers for."""
        if not commit.is_merge:
            return self.steps[commit.oid]

        def edited_by_hand() -> list[Delta]:
            automatic = automatic_tree(self.git, commit.parents, self.since)
            return diff_trees(self.git, [(automatic, commit.tree or "")])[0]

        return self._memo.once(("merge", commit.oid), edited_by_hand)

    def base_tree(self, oid: str) -> str:
        """The tree of the merge base between a stored commit and the target."""
        if not self._bases:
            for commit in self.stored:
                bases = {self._bases.get(parent, (parent,)) for parent in commit.parents}
                if len(bases) > 1 and self.since:
                    bases = {tuple(merge_bases(self.git, self.since, commit.parents))}
                self._bases[commit.sha] = bases.pop() if bases else ()
        own = self._bases.get(oid, (oid,))
        return self._memo.once(("base", own), lambda: _tree_of_bases(self.git, own, self.since))

    def moves_on_target(self, base_tree: str) -> dict[str, str]:
        """The new path of each file that the target has renamed since it had this tree."""
        if not self.since or self.draft or self.stands_alone:
            return {}

        def moves() -> dict[str, str]:
            tree = tree_of(self.git, self.since)
            deltas = diff_trees(self.git, [(base_tree, tree)])[0] if tree != base_tree else []
            return {each.old_path: each.path for each in deltas if each.old_path != each.path}

        return self._memo.once(("moves", base_tree), moves)

    @lazy
    def origins(self) -> dict[str | None, dict[str, str]]:
        """For each stored commit, the paths that files renamed on this branch had on the target."""
        origins: dict[str | None, dict[str, str]] = {}
        for commit in self.stored:
            known = origins.get(commit.parents[0], {}) if commit.parents else {}
            origins[commit.oid] = follow_renames(known, self.steps[commit.oid])
        return origins

    def last_to_touch(self, path: str) -> Commit:
        return self.draft or self._last_touches.get(path) or self.last

    @property
    def last(self) -> Commit:
        if not self.commits:
            raise Unknown("absent", "the branch has no commits of its own")
        return self.commits[-1]

    @lazy
    def _last_touches(self) -> dict[str, Commit]:
        touches: dict[str, Commit] = {}
        for commit in self.stored:
            # A merge answers for what was edited in it, and for what it brings that no other commit here does.
            for delta in self.steps[commit.oid] if commit.is_merge else ():
                touches.setdefault(delta.path, commit)
            for delta in self.own_changes(commit):
                touches[delta.path] = touches[delta.old_path] = commit
        return touches
