"""What is kept, shared or skipped for speed changes no report."""

import json
import os
import random
import re
import time
from collections import Counter
from itertools import pairwise

import pytest
import re2
from in_process import json_from
from proof_cases import side
from repos import POLICY

from socratic_gate.evidence import changes
from socratic_gate.evidence.cache import Cache, files_in
from socratic_gate.evidence.documents.catalog import Catalog, saved_catalog
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.git import objects as listing
from socratic_gate.evidence.git.diffs import diff_index, overlay
from socratic_gate.evidence.git.objects import Objects, Snapshot
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.packages.locks import npm
from socratic_gate.frontends.warm import warm_gate
from socratic_gate.gate.runs import Options
from socratic_gate.gate.subjects import result_index, workers
from socratic_gate.gate.writes import WriteGate
from socratic_gate.language.functions import documents as document_functions
from socratic_gate.policy import lifecycle
from socratic_gate.syntax.formats import rfc822, whole_file
from socratic_gate.syntax.markup import readers
from socratic_gate.syntax.regex import Regex
from socratic_gate.tools.backtest import replay as backtest
from socratic_gate.version import __version__

NO_TODO = "rules: {no-todo: {paths: 'src/*', forbid: 'matches(file.text, \"TODO\")'}}"


def failing(report):
    return sorted(finding["path"] for finding in report["findings"])


@pytest.fixture
def sources(repo):
    repo.commit({POLICY: NO_TODO, **{f"src/{n}": "TODO" if n % 25 == 0 else str(n) for n in range(100)}})
    return repo


def test_a_second_check_of_all_files_looks_only_at_what_changed_or_failed(sources, monkeypatch):
    first = sources.check(mode="all")
    sources.commit({"src/1": "TODO", "src/25": "done", "src/3": None, "src/new": "fine"})
    sources.write({"src/2": "TODO", "src/50": "done"})
    read = set()
    content = Objects.content
    monkeypatch.setattr(Objects, "content", lambda self, path, entry: read.add(path) or content(self, path, entry))
    second = sources.check(mode="all")
    assert failing(second) == ["src/0", "src/1", "src/2", "src/75"]
    assert second["counts"] == first["counts"]
    assert {path for path in read if path.startswith("src/")} <= {f"src/{n}" for n in (0, 1, 2, 25, 50, 75, "new")}


def test_a_replayed_change_under_the_packs_reads_no_file_that_it_has_no_bearing_on(repo, monkeypatch):
    files = {f"pkg/{n}/{name}": "{}" for n in range(5) for name in ("package.json", "a.md", "a.js")}
    repo.commit({POLICY: "use: [dependencies, paired, links, hygiene, secrets, lockfiles]", **files})
    for n in range(6):
        repo.commit({"notes.txt": str(n)})
    read, content = [], Objects.content
    monkeypatch.setattr(Objects, "content", lambda self, path, entry: read.append(path) or content(self, path, entry))
    monkeypatch.setenv("SOCRATIC_GATE_NO_CACHE", "true")
    counts = []
    for span in ("HEAD~1..HEAD", "HEAD~6..HEAD"):
        assert json_from(repo.path, "backtest", span)[1]["blocked"] == 0
        counts.append(sum(path in files for path in read))
        read.clear()
    assert counts[0] == counts[1] > 0


@pytest.mark.parametrize(
    ("html", "is_local"),
    [
        ('<a href="https://x.test">', False),
        ("<IMG SRC = 'https://x.test'>", False),
        ('<a href="gone">', True),
        ("<a HREF = ' ../gone.md'>", True),
        ("<img src=gone.png>", True),
        ('<img srcset="https://x.test 1x, gone.png 2x">', True),
    ],
)
def test_a_page_whose_links_all_lead_elsewhere_is_not_parsed(repo, monkeypatch, html, is_local):
    repo.commit({POLICY: "use: [links]"})
    repo.commit({"docs/notes.md": f"[One](https://x.test/1) {html}\n"})
    parsed, links = [], readers.links
    monkeypatch.setattr(readers, "links", lambda path, *rest: parsed.append(path) or links(path, *rest))
    assert json_from(repo.path, "backtest", "HEAD~1..HEAD")[1]["blocked"] == bool(parsed) == is_local


def test_a_result_is_not_kept_across_the_clock_or_the_targets_name(repo):
    rules = "rules: {fresh: {paths: a, require: 'today < date(file.text)'}, aim: {paths: a, require: 'branch.target == \"main\"'}}"  # noqa: E501
    repo.commit({POLICY: rules, "a": "2030-01-01"})
    assert not repo.check(mode="all", now="2029-01-01T00:00Z")["findings"]
    repo.git("branch", "-m", "master")
    assert {each["rule"] for each in repo.check(mode="all", now="2031-01-01T00:00Z")["findings"]} == {"fresh", "aim"}


@pytest.mark.parametrize("variable", ["GITHUB_ACTIONS", "GITLAB_CI", "SOCRATIC_GATE_NO_CACHE"])
def test_ci_does_not_believe_a_planted_cache(sources, monkeypatch, variable):
    with monkeypatch.context() as patch:
        patch.setattr(result_index, "questions_asked", lambda rules, *_: (set(), len(rules)))
        sources.check(mode="all")
    assert not failing(sources.check(mode="all"))
    monkeypatch.setenv(variable, "true")
    assert len(failing(sources.check(mode="all"))) == 4


@pytest.fixture(params=["workers live", "workers die"])
def in_three_processes(request, monkeypatch, tmp_path):
    """Makes any work be shared, and gives the processes that took part."""
    if not hasattr(os, "fork"):
        pytest.skip("work is shared only where processes can fork")
    own, shared, read = os.getpid(), workers._shared, workers._read

    def took_part():
        return list(tmp_path.glob("process-*"))

    def sharing(work, *rest):
        def noting(item):
            (tmp_path / f"process-{os.getpid()}").touch()
            # Otherwise the first process to start could finish everything.
            deadline = time.monotonic() + 20
            while len(took_part()) < 3 and time.monotonic() < deadline:
                time.sleep(0.01)
            return os._exit(3) if request.param == "workers die" and os.getpid() != own else work(item)

        return shared(noting, *rest)

    def reading(answer):
        results = read(answer)
        # Work that does not come back is done again, which would hide a result that cannot be sent.
        assert bool(results) == (request.param == "workers live")
        return results

    def start():
        monkeypatch.setattr(workers, "_read", reading)
        monkeypatch.setattr(workers, "_shared", sharing)
        monkeypatch.setattr(workers, "_WORTH_SHARING", 0)
        monkeypatch.setattr(workers, "_processes", lambda: 3)
        return took_part

    return start


@pytest.mark.filterwarnings("ignore:.*fork")
def test_work_that_is_shared_among_processes_gives_the_same_report(sources, monkeypatch, in_three_processes):
    monkeypatch.setenv("SOCRATIC_GATE_NO_CACHE", "1")
    alone = sources.check(mode="all")
    monkeypatch.setattr(listing, "_MOST_PART_BYTES", 300)
    took_part = in_three_processes()
    assert sources.check(mode="all") == alone
    assert len(took_part()) == 3


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_backtest_that_is_shared_among_processes_gives_the_same_report(repo, monkeypatch, in_three_processes):
    repo.commit({POLICY: NO_TODO})
    for number in range(15):
        repo.commit({f"src/{number % 4}": f"{number} {'TODO' if number % 3 == 0 else 'done'}"})

    def replayed():
        with Git(str(repo.path)) as git:
            return backtest.backtest(git, side(NO_TODO).policy)

    monkeypatch.setattr(workers, "_processes", lambda: 1)
    alone = replayed()
    monkeypatch.setattr(backtest, "_STRETCH", 2)
    took_part = in_three_processes()
    assert replayed() == alone and alone.blocked == 5
    assert len(took_part()) == 3


def test_builds_are_told_apart_in_a_checkout_and_once_installed(tmp_path):
    package, record = tmp_path / "socratic_gate", tmp_path / f"socratic_gate-{__version__}.dist-info/RECORD"
    seen = set()
    for path in (package / "gate/check.py", record):
        path.parent.mkdir(parents=True)
        for text in ("one", "another"):
            path.write_text(text)
            seen.add(files_in(str(package)))
    assert len(seen) == 4


def test_a_snapshot_has_the_id_that_git_would_give_it(repo):
    repo.commit({"a/b/c": "1", "a.txt": "2", "d": "3", "e/f": "4", "g/h": "5"})
    repo.git("rm", "-rq", "d", "e", "g", "a/b")
    repo.stage({"d/now a folder": "6", "e": "now a file", "a/é": "7", "a-b/c/d": "8"})
    with Git(str(repo.path)) as git:
        staged = Snapshot(Objects(git), repo.git("rev-parse", "HEAD^{tree}"), overlay(diff_index(git, "HEAD")))
        assert staged.identity() == repo.git("write-tree")


def test_a_stored_catalog_finds_every_key_and_no_other(tmp_path):
    chance, cache = random.Random(1), Cache(str(tmp_path))
    words = sorted({"".join(chance.choices('ab "\\\n,:é!', k=chance.randrange(4))) for _ in range(250)})
    for size in (0, 1, 2, 90):
        rows = {f"path\n{word},": [word] for word in chance.sample(words, size)}
        Catalog().updated(rows).flattened().save(cache, "catalog", "key", {"tree": "t"})
        catalog, about = saved_catalog(cache, "catalog", "key")
        assert about == {"tree": "t"}
        # Twice, since after many searches it is decoded whole.
        for word in words * 3:
            assert catalog.paths(word) == [path for path, row in rows.items() if row == [word]]


def test_a_simple_pattern_matches_as_in_re2():
    chance, simple = random.Random(2), 0
    parts = [
        "a",
        "b",
        "-",
        " ",
        "\\.",
        "[a-c]",
        "[^a]",
        "[a-]",
        "[z-a]",
        "+",
        "*",
        "?",
        "{2}",
        "{1,}",
        "{2,1}",
        "$",
        "^",
    ]
    texts = ["".join(chance.choices("ab-. \né", k=chance.randrange(5))) for _ in range(40)]
    for _ in range(1500):
        pattern = chance.choice(["", "^"]) + "".join(chance.choices(parts, k=chance.randrange(5)))
        try:
            ours = Regex(pattern)
        except Exception as problem:
            assert re.match("invalid regular expression", problem.message)
            continue
        if ours._simple:
            simple += 1
            theirs = re2.compile(pattern)
            assert [ours.test(text) for text in texts] == [bool(theirs.search(text)) for text in texts], pattern
    assert simple > 300


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1.10, "B-c": [true, null, {"d": -0}], "e": "\\n", "f": {}}',
        *('{"a": 1, "A": 2}', '{"a": {"b": 1, "b": 2}}', '{"a": NaN}', "[1]", '{"a": "\\ud800"}', '{"a": 1,}', ""),
        '{"a": ' + "[" * 600 + "]" * 600 + "}",
    ],
)
def test_json_is_skimmed_as_it_is_read(text):
    skimmed = whole_file.skim(text)
    assert skimmed == (whole_file.read_json_file("a.json", text).header if "B-c" in text else None)


def test_headers_are_skimmed_as_they_are_read():
    chance, skimmed = random.Random(3), 0
    lines = ["A: 1", "a: 2", "B-c:", "D e: x \u00a0", "F:\ty: z", "G: \x0c", " more", "\t", "", "prose", "http://x"]
    for _ in range(3000):
        text = "\n".join(chance.choices(lines, k=chance.randrange(6)))
        header = rfc822.read("a.txt", text).header
        assert rfc822.skim(text) == (None if header.error else header), text
        skimmed += not header.error
    assert skimmed > 500


@pytest.mark.parametrize("seed", range(3))
def test_long_trails_that_share_their_ends_are_followed_as_if_alone(repo, seed):
    chance, count = random.Random(seed), 150
    order = chance.sample(range(count), count)
    leads_to = {n: [after] for n, after in pairwise(order)} | {order[-1]: []}
    # Two trails that join a third, a fork, and a cycle.
    for start, ends in {25: [100], 55: [80], 70: [71, 140], 10: [2]}.items():
        leads_to[order[start]] = [order[end] for end in ends]

    def trail(start):
        reached = list(leads_to[start])
        for each in reached:
            reached += [after for after in leads_to[each] if after not in reached]
        return reached

    fields = "{id: {type: integer}, next: {type: integer, list: true}, trail: {type: integer, list: true}}"
    rule = """{each: d, require: 'pluck(follow("d", doc.id, "next"), "id") == doc.trail'}"""
    files = {f"d/{n}.yaml": f"id: {n}\nnext: {leads_to[n]}\ntrail: {trail(n)}\n" for n in order}
    repo.commit({POLICY: f"documents: {{d: {{paths: d/*, id: id, fields: {fields}}}}}\nrules: {{r: {rule}}}"})
    repo.stage(files | {f"d/{order[30]}.yaml": files[f"d/{order[30]}.yaml"].replace("trail: [", "trail: [0, ")})
    assert failing(repo.check()) == [f"d/{order[30]}.yaml"]


def test_a_large_change_is_searched_by_folder_as_a_small_one_is(repo, call, monkeypatch):
    repo.commit({"a/old/x": "moved\n" * 9, "b/gone": "1", "top": "1"})
    repo.stage({"a/old/x": None, "c/x": "moved\n" * 9, "b/gone": None, "top": "2", "a/[n]/y": "3", "ab/z": "4"})
    globs = ['"a/**"', '"c/*"', '"{a,b}/**", "!a/old/**"', '"!a/**"', '"top"', 'literal("a/[n]") + "/*"', '"a*/z"']
    calls = ", ".join(f"{verb}({each})" for verb in ("changed", "added", "deleted") for each in globs)
    one_by_one = call(repo, "eval", f"[{calls}]").stdout
    monkeypatch.setattr(changes, "_FEW_FILES", 0)
    assert call(repo, "eval", f"[{calls}]").stdout == one_by_one and "a/[n]/y" in one_by_one


def test_a_join_on_many_documents_finds_each_partner(repo):
    policy = """
documents: {need: {paths: need/*, id: id}, test: {paths: test/*, fields: {covers: {list: true}}}}
rules: {covered: {each: need, require: 'len(where(documents("test"), "covers", doc.id)) == 1'}}
"""
    repo.commit({POLICY: policy})
    tests = {f"test/{n}.yaml": f"covers: [n{n}, n{n}{', n3' * (n == 4)}]" for n in range(1, 30)}
    repo.stage({**{f"need/{n}.yaml": f"id: n{n}" for n in range(30)}, **tests})
    assert failing(repo.check()) == ["need/0.yaml", "need/3.yaml"]


def test_the_second_hook_starts_python_only_if_a_rule_needs_it(repo, tmp_path):
    repo.commit({POLICY: NO_TODO})
    repo.gate("install")

    def commits_checked():
        trace = tmp_path / "trace"
        trace.unlink(missing_ok=True)
        done = repo.run(
            "git", "commit", "--allow-empty", "-em", "wip", env={"GIT_TRACE": str(trace), "GIT_EDITOR": "true"}
        )
        return done.returncode, trace.read_text().count("--show-object-format")

    assert commits_checked() == (0, 1)
    repo.commit({POLICY: "rules: {done: {each: commit, forbid: 'commit.subject == \"wip\"'}}"})
    assert commits_checked() == (1, 2)


@pytest.mark.parametrize("variable", ["GITHUB_ACTIONS", "GITLAB_CI", "SOCRATIC_GATE_NO_CACHE"])
def test_a_server_goes_without_the_cache_wherever_a_command_does(repo, monkeypatch, variable):
    def read_by_a_server():
        with Git(str(repo.path)) as git:
            return warm_gate(WriteGate, git, Options(), None).options.cache.load("results", "key")

    Cache(str(repo.path / ".git")).save("results", "key", ["planted"])
    assert read_by_a_server() == ["planted"]
    monkeypatch.setenv(variable, "true")
    assert read_by_a_server() is None


SHARED_ID = """
documents:
  adr:
    paths: adr/*.md
    id: id
    lifecycle: {field: status, start: [draft], moves: {draft: [live]}}
rules:
  found: {each: adr, require: 'has(lookup("adr", doc.id))'}
  no-circle: {each: adr, forbid: 'follow("adr", doc.id, "after")'}
"""


def test_documents_that_share_an_id_are_gone_through_once_and_not_once_for_each(repo, monkeypatch):
    def records(numbers, status):
        return {f"adr/{n}.md": f"---\nid: same\nstatus: {status}\n---\n{n}\n" for n in numbers}

    def count(owner, name, size=lambda result: 1):
        def counted(*arguments):
            result = original(*arguments)
            work[name] += size(result)
            return result

        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, counted)

    many, work = 30, Counter()
    repo.policy(SHARED_ID, records(range(many), "draft"))
    repo.git("checkout", "-qb", "work")
    for status in ("draft", "live"):
        repo.commit(records(range(many, 2 * many), status))
    monkeypatch.setattr(document_functions, "_LONG_TRAIL", 5)
    count(Catalog, "paths", len)
    count(Document, "__init__")
    count(lifecycle, "state_of")
    count(document_functions, "_values")
    failed = Counter(rule for rule, _ in repo.outcomes(range="main..work"))
    assert failed == {"adr.unique": 2 * many, "found": many}
    assert max(work.values()) < 25 * many, work


def calls_to(monkeypatch, holder, name):
    calls, real = [], getattr(holder, name)
    monkeypatch.setattr(holder, name, lambda *given: calls.append(given) or real(*given))
    return calls


def test_a_package_that_all_members_share_is_followed_through_the_lockfile_once(repo, monkeypatch):
    def members(**more):
        return {f"p/{n}/package.json": json.dumps({"dependencies": {"a": "1"}} | more) for n in range(10)}

    packages = {f"p/{n}": {"dependencies": {"a": "1"}} for n in range(10)}
    packages |= {"": {"workspaces": ["p/*"]}, "node_modules/a": {"version": "1.0.0"}}
    root = {"package.json": json.dumps(packages[""]), "package-lock.json": json.dumps({"packages": packages})}
    repo.commit({POLICY: "use: [lockfiles]", **root, **members()})
    repo.commit(members(private=True))
    compared = calls_to(monkeypatch, npm, "allows")
    assert json_from(repo.path, "backtest", "HEAD~1..HEAD")[1]["blocked"] == 0
    assert len(compared) == 10


def test_many_new_migrations_have_their_folder_listed_as_often_as_one(repo, monkeypatch):
    repo.commit({POLICY: "use: [migrations]"})
    listed, counts = calls_to(monkeypatch, Snapshot, "files"), []
    for numbers in (range(1), range(1, 20)):
        repo.commit({f"db/migration/V1_{n}__a.sql": str(n) for n in numbers})
        assert json_from(repo.path, "backtest", "HEAD~1..HEAD")[1]["blocked"] == 0
        counts.append(len(listed))
        listed.clear()
    assert counts[0] >= counts[1] > 0
