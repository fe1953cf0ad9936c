"""The model's own repository, where it stores histories and merges them with `git merge`."""

import subprocess
from itertools import permutations
from pathlib import Path

from oracle.gate import Change


def git(folder, *arguments, stdin="", may_fail=False):
    done = subprocess.run(["git", *arguments], cwd=folder, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0 or (may_fail and done.returncode == 1), done.stdout + done.stderr
    return done.stdout


class Scratch:
    def __init__(self, path):
        self.path = Path(path)
        git(".", "init", "-q", str(path))
        # The files of each commit that has been stored, by its id.
        self.files = {}

    def store(self, commits):
        """Each commit is (files, the places of its parents in `commits`). Gives their ids."""
        lines = []
        for number, (files, parents) in enumerate(commits):
            lines += ["reset refs/heads/stored", "commit refs/heads/stored", f"mark :{number + 1}"]
            lines += [f"committer Model <model@example.com> {1_700_000_000 + number} +0000", "data 5", "Work"]
            lines += [f"{'merge' if at else 'from'} :{parent + 1}" for at, parent in enumerate(parents)]
            old = commits[parents[0]][0] if parents else {}
            lines += [f"D {path}" for path in old if path not in files]
            for path, text in files.items():
                if old.get(path) != text:
                    lines += [f"M 100644 inline {path}", f"data {len(text.encode())}", text]
            lines += ["", f"get-mark :{number + 1}"]
        ids = git(self.path, "fast-import", "--quiet", "--force", stdin="\n".join([*lines, ""])).split()
        self.files.update(zip(ids, (files for files, _ in commits), strict=True))
        return ids

    def change(self, before, after):
        """Git says which files were renamed."""
        gone, new = (
            {path: one[path] for path in one.keys() - other} for one, other in [(before, after), (after, before)]
        )
        if not gone or not new:
            return Change(before, after, {})
        listed = git(self.path, "diff-tree", "-r", "-M", "--name-status", *self.store([(gone, []), (new, [0])]))
        rows = [line.split("\t") for line in listed.splitlines() if line.startswith("R")]
        return Change(before, after, {path: old_path for _, old_path, path in rows})

    def merge(self, ours, theirs):
        """The files that merged cleanly, and the paths that conflict."""
        git(self.path, "reset", "-q", "--hard", ours)
        git(self.path, "merge", "-q", "--no-commit", "--no-ff", theirs, may_fail=True)
        rows = [line.split() for line in git(self.path, "ls-files", "--stage").splitlines()]
        clean = {path: (self.path / path).read_text() for _, _, stage, path in rows if stage == "0"}
        return clean, {path for _, _, stage, path in rows if stage != "0"}

    def conflict_sides(self, stage):
        """After a merge: each path that conflicts, as git lists it for the base (1), our side (2) or theirs (3)."""
        rows = [line.split() for line in git(self.path, "ls-files", "--unmerged").splitlines()]
        return {path: git(self.path, "cat-file", "blob", oid) for _, oid, at, path in rows if at == str(stage)}

    def own_sides(self, stage, commit):
        """As that commit has them, since git stages a merge for a file that both sides renamed."""
        return {path: self.files[commit].get(path, staged) for path, staged in self.conflict_sides(stage).items()}

    def joined(self, ours, theirs):
        """Two merge bases as one, with no conflict markers: a conflict goes to `ours`."""
        clean, _ = self.merge(ours, theirs)
        return clean | self.own_sides(3, theirs) | self.own_sides(2, ours)

    def merge_bases(self, ours, theirs):
        return git(self.path, "merge-base", "--all", ours, theirs).split()

    def landing(self, target, head):
        """What merging would do to the target, and the paths that conflict.

        A path that conflicts falls back on the merge base and the head. That gives one change for each merge base, and
        another if the path is one end of a rename, since its other end may fall back with it. The first ones are git's
        own account, which follows the target's renames. In those, several merge bases are joined, in any order.
        """
        merged, conflicts = self.merge(target, head)
        if not conflicts:
            return [self.change(self.files[target], merged)], conflicts
        listed, after = self.conflict_sides(1), laid_over(merged, self.own_sides(3, head), conflicts)
        bases, olds = self.merge_bases(target, head), []
        for pair in permutations(bases, 2):
            joined = self.joined(*pair)
            moves = self.change(joined, self.files[head]).renames | self.change(joined, self.files[target]).renames
            sources = {path: path if path in joined else moves.get(path) for path in listed}
            olds.append({path: joined[source] for path, source in sources.items() if source})
        changes = [self.change(laid_over(self.files[target], old, conflicts), after) for old in olds or [listed]]
        for base in bases:
            moves = [self.change(self.files[base], self.files[side]).renames for side in (target, head)]
            ends = {path for renames in moves for pair in renames.items() if conflicts & set(pair) for path in pair}
            for paths in [conflicts] if ends <= conflicts else [conflicts, conflicts | ends]:
                before, after = (
                    laid_over(self.files[target], self.files[base], paths),
                    laid_over(merged, self.files[head], paths),
                )
                changes.append(self.change(before, after))
        assert not any("<<<<<<<" in text for each in changes for text in (*each.before.values(), *each.after.values()))
        return changes, conflicts


def laid_over(files, other, paths):
    kept = {path: text for path, text in files.items() if path not in paths}
    return kept | {path: other[path] for path in paths if path in other}
