"""The example policy on the real python/peps repository."""

import csv
import json
import random
import re
import shutil
from collections import defaultdict
from email.parser import HeaderParser
from functools import partial

import pytest
from repos import ROOT, Repo, shared_data

EXAMPLE = ROOT / "examples" / "peps" / ".socratic-gate"
NO_FILE = "-"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    bundle = shared_data("peps.bundle")
    repo = Repo(tmp_path_factory.mktemp("peps"))
    repo.git("clone", "-q", "--branch", "main", bundle, ".")
    repo.git("remote", "remove", "origin")
    repo.git("tag", "upstream")
    shutil.copytree(EXAMPLE, repo.path / ".socratic-gate")
    repo.commit(message="Add the policy")
    repo.git("tag", "start")
    repo.install()
    return repo


@pytest.fixture
def peps(clone):
    clone.git("reset", "-q", "--hard", "start")
    return clone


def path_of(number):
    return f"peps/pep-{number:04d}.rst"


def read(repo, path):
    return (repo.path / path).read_text(encoding="utf-8")


def edited(repo, number, old, new):
    text, count = re.subn(old, new, read(repo, path_of(number)), count=1, flags=re.MULTILINE)
    assert count == 1
    return {path_of(number): text}


def assert_refused(repo, files, rule, path, line_start):
    done = repo.try_commit(files)
    assert done.returncode == 1, done.output
    assert repo.git("rev-parse", "HEAD") == repo.git("rev-parse", "start")
    line = next(n for n, text in enumerate(read(repo, path).split("\n"), 1) if text.startswith(line_start))
    assert re.search(rf"block\[{re.escape(rule)}\].*\n *--> {re.escape(path)}:{line}:", done.output), done.output


@pytest.mark.parametrize(
    ("old", "new", "rule", "line_start"),
    [
        ("^Status: Final", "Status: Draft", "pep.lifecycle", "Status:"),
        ("^Created:", "Requires: 9876\nCreated:", "pep.field.Requires", "Requires:"),
        ("^Created: .*", "Created: 31-Feb-2020", "pep.field.Created", "Created:"),
    ],
)
def test_a_bad_header_is_refused_at_its_line(peps, old, new, rule, line_start):
    assert_refused(peps, edited(peps, 572, old, new), rule, path_of(572), line_start)


def test_a_second_pep_8_is_refused(peps):
    assert_refused(peps, {path_of(9999): read(peps, path_of(8))}, "pep.unique", path_of(9999), "PEP:")


def test_deleting_a_required_pep_is_refused_where_it_is_required(peps):
    assert "\nRequires: 777\n" in read(peps, path_of(778))
    assert_refused(peps, {path_of(777): None}, "pep.field.Requires", path_of(778), "Requires:")


@pytest.mark.parametrize("number", [8, 204, 401, 572])
def test_an_old_pep_can_be_mended_though_it_breaks_a_rule(peps, number):
    done = peps.try_commit(edited(peps, number, " the ", " this "))
    assert done.returncode == 0, done.output
    assert set(peps.outcomes(range="HEAD^..HEAD").values()) == {"existing"}


def test_every_pep_is_read_and_the_findings_agree_with_the_files(peps):
    flagged = defaultdict(set)
    for finding in peps.report("--all", "--verbose")["findings"]:
        assert finding["outcome"] == "existing"
        flagged[finding["rule"]].add(finding["path"])
    assert "pep.parse" not in flagged

    texts = {path: read(peps, path) for path in peps.git("ls-files", "peps").split()}
    headers = {path: HeaderParser().parsestr(text) for path, text in texts.items()}
    assert len(headers) == 736

    def value_of(header, name):
        return header.get(name, "").strip()

    def where(test):
        return {path for path, header in headers.items() if test(partial(value_of, header))}

    def numbers(value):
        return [int(number) for number in re.findall(r"\d+", value or "")]

    def lacks_comma(links):
        return re.search(r"`__\s+`", links)

    def has_section(text, title):
        return re.search(rf"(?mi)^ *{title} *\n[-=~'^*#]{{4,}} *$", text)

    assert flagged == {
        "pep.field.Discussions-To": where(lambda field: not field("Discussions-To")),
        "pep.field.Post-History": where(lambda field: not field("Post-History") or lacks_comma(field("Post-History"))),
        "pep.field.Status": {path_of(401)},
        "short-title": where(lambda field: len(field("Title")) > 44),
        "decision-has-resolution": where(
            lambda field: (
                field("Type") == "Standards Track"
                and field("Status") in ("Accepted", "Rejected", "Withdrawn")
                and not field("Resolution")
            )
        ),
        "successor-points-back": where(
            lambda field: any(
                int(field("PEP")) not in numbers(headers[path_of(successor)]["Replaces"])
                for successor in numbers(field("Superseded-By"))
            )
        ),
        "pep.sections": {
            path
            for path, text in texts.items()
            if not (has_section(text, "Abstract") and has_section(text, "Copyright"))
        },
    }


def recorded_moves():
    """For each commit, its (path, old status, new status)."""
    moves = defaultdict(list)
    with shared_data("peps-status-moves.tsv").open(encoding="utf-8", newline="") as stream:
        for row in csv.DictReader(stream, delimiter="\t"):
            moves[row["commit"]].append((row["path"], row["old"], row["new"]))
    # The record goes by path, so a renumbered PEP shows as one file gone and one new. To the gate it is a rename.
    (renumbering,) = [made for made in moves.values() if any(new == NO_FILE for *_, new in made)]
    assert renumbering == [(path_of(837), "Draft", NO_FILE), (path_of(840), NO_FILE, "Draft")]
    renumbering.clear()
    return dict(moves)


def write_table(folder, states, allowed):
    lifecycle = {
        "field": "Status",
        "start": [new for new in states if (NO_FILE, new) in allowed],
        "moves": {old: [new for new in states if (old, new) in allowed] for old in states},
    }
    pep = {"paths": "peps/pep-*.rst", "format": "headers", "fields": {"Status": {}}, "lifecycle": lifecycle}
    folder.mkdir()
    (folder / "policy.json").write_text(json.dumps({"version": 1, "documents": {"pep": pep}}))
    return folder, allowed


def opposite_tables(folder, moves, seed):
    """A random table and its complement: between them, each move is allowed once and forbidden once."""
    states = sorted({state for made in moves.values() for _, *pair in made for state in pair} - {NO_FILE})
    pairs = [(old, new) for old in [NO_FILE, *states] for new in states if old != new]
    allowed = set(random.Random(seed).sample(pairs, len(pairs) // 2))
    return [
        write_table(folder / f"table-{seed}", states, allowed),
        write_table(folder / f"opposite-{seed}", states, set(pairs) - allowed),
    ]


def assert_flags_forbidden_moves(repo, commit, made, table):
    folder, allowed = table
    findings = repo.check(range=f"{commit}^..{commit}", policy=folder)["findings"]
    flagged = sorted((each["rule"], each["outcome"], each["path"]) for each in findings)
    assert flagged == sorted(("pep.lifecycle", "fail", path) for path, *move in made if tuple(move) not in allowed), (
        commit
    )


@pytest.mark.slow
def test_a_range_flags_exactly_the_moves_that_a_table_forbids(peps, tmp_path):
    moves = recorded_moves()
    commits = peps.git("rev-list", "--reverse", "upstream").split()
    tables = [opposite_tables(tmp_path, moves, seed) for seed in range(3)]
    for index, (commit, made) in enumerate(moves.items()):
        # A third of the commits add one draft. For time, those get one table of the two.
        adds_a_draft = [move[1:] for move in made] == [(NO_FILE, "Draft")]
        pair = tables[index % len(tables)]
        for table in [pair[index % 2]] if adds_a_draft else pair:
            assert_flags_forbidden_moves(peps, commit, made, table)
    for commit in random.Random(0).sample([commit for commit in commits if commit not in moves], 40):
        assert_flags_forbidden_moves(peps, commit, [], tables[0][0])


def test_a_backtest_reports_exactly_the_moves_that_a_table_forbids(peps, tmp_path):
    moves = recorded_moves()
    for folder, allowed in opposite_tables(tmp_path, moves, 7):
        result = json.loads(peps.gate("backtest", "upstream", "--policy", folder, "--format", "json").stdout)
        forbidden = [(commit, path) for commit in moves for path, *move in moves[commit] if tuple(move) not in allowed]
        assert sorted((each["commit"], each["path"]) for each in result["findings"]) == sorted(forbidden)
        blocked = len({commit for commit, _ in forbidden})
        assert (result["commits"], result["blocked"]) == (1255, blocked)
        assert result["rules"]["pep.lifecycle"] == {"fail": blocked, "unknown": 0}
