"""Whatever a repository has been through, a cached and an uncached run give the same report."""

import random

import pytest
from repos import POLICY

from socratic_gate.evidence import cache
from socratic_gate.gate import layers, runs
from socratic_gate.gate.subjects import known_passes

SIZE = 230
POLICY_TEXT = """
documents:
  adr:
    paths: {paths}
    id: {id}
    fields:
      id: {{required: true, type: {type}}}
      code: {{}}
      see: {{list: true, refers_to: adr}}
  task:
    paths: tasks/*
    fields:
      adr: {{refers_to: adr}}
rules:
  rests-on-accepted:
    each: task
    require: lookup("adr", doc.adr).status != "{status}"
  sees-others:
    each: adr
    for: {{other: 'get(doc.see, [])'}}
    require: other != text(doc.id)
  has-a-task:
    paths: adr/1?.md
    require: exists("tasks/" + file.stem + ".yaml") and "rejected" not in file.text
"""
CHOICES = {
    "paths": ["adr/**", "adr/**/*.md"],
    "id": ["id", "code"],
    "type": ["integer", "text"],
    "status": ["rejected", "proposed"],
}


class Story:
    """Random work in a repository that has enough documents for the header table and the catalog."""

    def __init__(self, repo, seed, monkeypatch):
        self.repo, self.chance, self.monkeypatch = repo, random.Random(seed), monkeypatch
        self.settings = {key: values[0] for key, values in CHOICES.items()}
        self.steps = 0
        files = {f"adr/{n}.md": self.document(n) for n in range(SIZE)}
        files |= {f"tasks/{n}.yaml": f"adr: {self.some_id()}\n" for n in range(30)}
        repo.commit({POLICY: POLICY_TEXT.format(**self.settings), **files})
        repo.git("branch", "other")
        repo.git("switch", "-qc", "work")

    def some_id(self):
        # Few enough that edits clash, and are named by other documents.
        return self.chance.randrange(self.chance.choice([12, SIZE + 20]))

    def document(self, number):
        status = self.chance.choice(["proposed", "accepted", "rejected"])
        seen = ", ".join(str(self.some_id()) for _ in range(self.chance.choice([0, 1, 1, 2])))
        return f"---\nid: {number}\ncode: {number + 1}\nstatus: {status}\nsee: [{seen}]\n---\n"

    def edit(self, count=4):
        for _ in range(count):
            path = self.repo.path / f"adr/{self.some_id() if count < 10 else self.chance.randrange(SIZE)}.md"
            sound = self.document(self.some_id())
            action = self.chance.choice(["write", "write", "write", "break", "delete", "rename"])
            if action == "delete":
                path.unlink(missing_ok=True)
            elif action == "rename" and path.exists():
                path.replace(path.with_name(f"{self.some_id()}{self.chance.choice(['.md', 'b.md', '.yaml'])}"))
            else:
                path.write_text(sound.replace("see: [", "see: [[") if action == "break" else sound)
        self.repo.stage({})

    def commit(self):
        self.repo.commit()

    def commit_many(self):
        self.edit(110)
        self.commit()

    def switch(self):
        self.commit()
        self.repo.git("switch", "-q", "other" if self.repo.git("branch", "--show-current") == "work" else "work")

    def rewrite(self):
        """Prune the trees that a catalog may have been saved for."""
        self.repo.git("reset", "-q", "--soft", "main")
        self.edit()
        self.commit()
        self.repo.git("reflog", "expire", "--expire=now", "--all")
        self.repo.git("gc", "-q", "--prune=now")

    def edit_policy(self):
        key = self.chance.choice(list(CHOICES))
        self.settings[key] = next(value for value in CHOICES[key] if value != self.settings[key])
        self.repo.commit({POLICY: POLICY_TEXT.format(**self.settings)})

    def upgrade(self):
        self.monkeypatch.setattr(cache, "program_stamp", lambda: "another build")

    def compare(self, **options):
        cached = self.repo.check(**options, now="2030-01-01T00:00Z")
        with self.monkeypatch.context() as patch:
            for module in (layers, runs):
                patch.setattr(module, "cache_of", lambda git: cache.Cache(None))
            assert cached == self.repo.check(**options, now="2030-01-01T00:00Z")
            if options == {"mode": "all"}:
                # Evaluating every rule on every file, with no index at all.
                patch.setattr(known_passes, "is_steady", lambda reads: False)
                assert cached == self.repo.check(**options, now="2030-01-01T00:00Z")
        return {finding["rule"] for finding in cached["findings"]}


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_a_cache_changes_no_report(repo, monkeypatch, seed):
    story = Story(repo, seed, monkeypatch)
    events = [story.commit, story.commit_many, story.switch, story.rewrite, story.edit_policy, story.upgrade]
    rules = story.compare(mode="all")
    for event in story.chance.sample(events, len(events)):
        event()
        story.edit()
        rules |= story.compare()
        rules |= story.compare(**story.chance.choice([{"mode": "all"}, {"range": "main..HEAD"}]))
    assert rules >= {"adr.unique", "adr.parse", "adr.field.see", "rests-on-accepted"}
    kinds = {path.name.partition("-")[0] for path in (repo.path / ".git/socratic-gate/cache").iterdir()}
    assert kinds >= {"policy", "headers", "catalog", "results"}


def test_another_build_does_not_read_the_cache(tmp_path, monkeypatch):
    kept = cache.Cache(str(tmp_path))
    kept.save("policy", "key", [1])
    assert kept.load("policy", "key") == [1]
    monkeypatch.setattr(cache, "program_stamp", lambda: "another build")
    assert kept.load("policy", "key") is None


def test_a_document_that_could_not_be_read_is_read_again(repo, monkeypatch):
    story = Story(repo, 0, monkeypatch)
    oid = repo.git("rev-parse", "HEAD:adr/200.md")
    stored, aside = repo.path / ".git/objects" / oid[:2] / oid[2:], repo.path / ".git/aside"
    repo.stage({"adr/new.md": story.document(200)})
    stored.rename(aside)
    assert repo.outcomes()["adr.unique", "adr/new.md"] == "unknown"
    story.compare()
    aside.rename(stored)
    assert repo.outcomes()["adr.unique", "adr/new.md"] == "fail"
    story.compare()
