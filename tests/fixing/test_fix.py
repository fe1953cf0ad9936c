"""`fix` and the edits in reports, on real repositories."""

import errno
import json
import os
import signal
import subprocess
import sys

import pytest
from repos import POLICY

from socratic_gate.fixing.slips import can_only_mean, readings, respellings
from socratic_gate.tools.fix import fixer, saving

RECORDS = """
documents:
  adr:
    paths: docs/*
    id: id
    existing: allow
    fields:
      id: {required: true}
      status: {required: true, one_of: [proposed, accepted, rejected]}
      date: {type: date, date_format: "%Y-%m-%d"}
      tags: {list: true, one_of: [data, 😀]}
"""
SET_NO = """require: get(file.data.a, '') == 'no'|{set: file.data.a, to: '"no"'}"""
PREPEND_MIT = "require: ('MIT' in file.text)|{prepend: '\"# MIT\" + data.end'}"
REPLACE_IN_VALUE = (
    r"""forbid: find_all(file.data.a, 'OLD')|{replace: 'find_all(file.data.a, "OLD")', with: '"c:\\n: \""'}"""
)


def adr(number=1, status="proposed", more="", body="Body.\n"):
    return f"---\nid: {number}\nstatus: {status}\n{more}---\n{body}"


def read(repo, path="docs/1.md"):
    return (repo.path / path).read_bytes().decode()


def staged(repo, path="docs/1.md"):
    return repo.run("git", "show", f":{path}").stdout


def fixes(done):
    return [fix for finding in done.report["findings"] for fix in finding["fixes"] if fix["edits"]]


@pytest.fixture
def records(repo):
    repo.policy(RECORDS)
    return repo


@pytest.mark.parametrize(
    ("written", "allowed", "meant"),
    [
        ("Accepted", ["accepted", "rejected"], ["accepted"]),
        ("in-review", ["in review"], ["in review"]),
        ("acecpted", ["accepted"], ["accepted"]),
        ("infromatoinal", ["informational"], ["informational"]),
        ("selected", ["rejected"], []),
        ("unstable", ["stable"], []),
        ("tier-3", ["tier-2"], []),
        ("bat", ["cat", "hat"], ["cat", "hat"]),
    ],
)
def test_what_counts_as_a_slip(written, allowed, meant):
    assert readings(written, allowed) == meant


@pytest.mark.parametrize(
    ("meant", "safe", "unsafe"),
    [
        ("accepted", ["ACCEPTED", "acepted", "acceptted", "acecpted"], ["accented", "accepte", "ccepted", "acceptied"]),
        ("in review", ["In-Review", "inreview", "in_reveiw", "in reviw"], ["i review", "in preview"]),
        ("MPL-2.0", ["mpl-2.0", "MLP-2.0"], ["GPL-2.0", "ML-2.0", "MPL-0.2"]),
        ("team-abc", ["Team ABC"], ["team-bc", "team-aabc", "team-abd"]),
        ("redesigned", ["redsigned"], ["resigned"]),
    ],
)
def test_which_slips_are_safe(meant, safe, unsafe):
    assert [each for each in safe + unsafe if can_only_mean(each, meant)] == safe


def test_a_changed_letter_is_offered_and_not_made(records, call):
    records.stage({"docs/1.md": adr(status="accented"), "docs/2.md": "---\nid: 2\nstates: proposed\n---\n"})
    offered = fixes(call(records, "check", "--format", "json"))
    assert [(fix["edits"][0]["text"], fix["safe"]) for fix in offered] == [("accepted", False), ("status", False)]
    assert call(records, "fix").returncode == 1 and records.git("diff") == ""


def test_a_date_is_respelt_once_for_each_reading():
    assert respellings("5 March 2026", ["%d-%b-%Y"]) == ["05-Mar-2026"]
    assert respellings("03/04/2026", ["%F"]) == ["2026-04-03", "2026-03-04"]
    assert respellings("2026-03-05 10:00", ["%F"]) == respellings("5 March 2026", ["%F %H:%M"]) == []


def test_a_blocked_commit_says_what_to_run_and_that_mends_it(records):
    records.install()
    blocked = records.try_commit({"docs/1.md": adr(status="'Acepted' # at last", more="date: 5 March 2026\n")})
    assert "2 findings have a safe fix: run `socratic-gate fix --stage`" in blocked.output
    done = records.gate("fix", "--stage")
    assert done.returncode == 0 and 'docs/1.md: change "Acepted" to "accepted" in status' in done.output
    assert records.run("git", "commit", "-qm", "Decide").returncode == 0
    assert read(records) == staged(records) == adr(status="'accepted' # at last", more="date: 2026-03-05\n")


def test_edits_in_json_sarif_and_for_an_agent(records, call):
    text = adr(more="tags: [😀, Data]\n")
    records.stage({"docs/1.md": "\ufeff" + text.replace("\n", "\r\n")})
    [fix] = fixes(call(records, "check", "--format", "json"))
    start, end = {"line": 4, "column": 11}, {"line": 4, "column": 15}
    assert fix["safe"] and fix["edits"] == [{"path": "docs/1.md", "start": start, "end": end, "text": "data"}]
    [result] = json.loads(call(records, "check", "--format", "sarif").stdout)["runs"][0]["results"]
    region = {"startLine": 4, "startColumn": 11, "endLine": 4, "endColumn": 15}
    replacements = [{"deletedRegion": region, "insertedContent": {"text": "data"}}]
    assert result["fixes"][0]["artifactChanges"][0]["replacements"] == replacements
    write = {"file_path": str(records.path / "docs/2.md"), "content": adr(2, "Accepted")}
    event = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": write, "cwd": str(records.path)}
    told = call(records, "hook", "agent", "--host", "claude", stdin=json.dumps(event)).output
    assert "safe edit: in docs/2.md" in told and "from line 3 column 9 up to line 3 column 17" in told
    records.git("commit", "-qm", "Decide")
    assert fixes(call(records, "check", "--range", "HEAD^..HEAD", "--format", "json")) == [fix]


def test_old_faults_paths_rules_and_the_patch(records, call):
    records.commit({"docs/1.md": adr(1, "Accepted"), "docs/a b.md": adr(2, "Accepted", "date: 2026/1/2\n", "End")})
    assert "--all mends old faults too" in call(records, "fix").output
    patch = records.gate("fix", "--all", "--diff", "docs/a b.md", "--rule", "adr.field.date").stdout
    assert records.git("status", "--porcelain") == ""
    records.git("apply", stdin=patch)
    assert read(records, "docs/a b.md") == adr(2, "Accepted", "date: 2026-01-02\n", "End")
    done = call(records, "fix", "--all", "--format", "json")
    assert [each["path"] for each in done.report["fixed"]] == ["docs/1.md", "docs/a b.md"]
    assert done.returncode == 0 and not done.report["findings"]


@pytest.mark.parametrize(
    ("rule", "path", "before", "after"),
    [
        ("require: file.data.a == 'y'|{set: file.data.a, to: '\"y\"'}", "f.yaml", "a: 'x' # c\n", "a: 'y' # c\n"),
        ("require: has(file.data.b)|{set: file.data.b, to: 'true'}", "f.json", '{"a": 1}', '{"a": 1, "b": true}'),
        ("require: file.data.t.n == 2|{set: file.data.t.n, to: 2}", "f.toml", "[t]\nn = 1 # c\n", "[t]\nn = 2 # c\n"),
        (
            "require: all(c.n > 0 for c in file.data)|{set: c.n, to: 1}",
            "f.yaml",
            "- n: 0\n- n: 5\n- n: 0\n",
            "- n: 1\n- n: 5\n- n: 1\n",
        ),
        ("require: file.data.b == 2|{set: file.data.b, to: 2}", "f.yaml", "a: &x 1\nb: *x\n", None),
        ("require: file.data.a == 2|{set: file.data.a, to: file.data.none}", "f.yaml", "a: 1\n", None),
        ("require: file.data.a == 2|{set: file.data.a, to: 3}", "f.yaml", "a: 1\n", None),
        (
            "when: file.data.on\n    require: has(file.data.b)|{set: file.data.on, to: 'false'}",
            "f.yaml",
            "on: true\n",
            None,
        ),
        (
            "forbid: find_all(file.text, 'é+')|{replace: 'find_all(file.text, \"é+\")', with: '\"e\"'}",
            "f.txt",
            "😀éé\r\né",
            "😀e\r\ne",
        ),
        (
            "require: ('MIT' in file.text)|{prepend: '\"# MIT\" + data.end'}",
            "f.sh",
            "\ufeff#!/bin/sh\r\nx\r\n",
            "\ufeff#!/bin/sh\r\n# MIT\r\nx\r\n",
        ),
        ("require: ends_with(file.text, data.end)|{append: data.end}", "f.txt", "a\r\nb", "a\r\nb\r\n"),
        (
            "require: ('MIT' in file.text)|{prepend: '\"# MIT\" + data.end'}",
            "f.py",
            "#!/bin/python\n# coding: latin-1\nx\n",
            "#!/bin/python\n# coding: latin-1\n# MIT\nx\n",
        ),
        (PREPEND_MIT, "f.py", "\n  # coding=latin-1", "\n  # coding=latin-1\n# MIT\n"),
        (PREPEND_MIT, "f.md", "---\na: 1\n---\n", None),
        (PREPEND_MIT, "f.json", '{"a": 1}', None),
        (
            PREPEND_MIT.replace("# MIT", "<!-- MIT -->"),
            "f.xml",
            "<?xml version='1.0'?><a/>",
            "<?xml version='1.0'?>\n<!-- MIT -->\n<a/>",
        ),
        (PREPEND_MIT.replace("# MIT", "#!MIT"), "f.py", "# coding: latin-1\n", "#!MIT\n# coding: latin-1\n"),
        (PREPEND_MIT.replace("# MIT", "#!MIT"), "f.py", "#\n# coding: latin-1\n", None),
        (PREPEND_MIT.replace("prepend", "append"), "f.yaml", "a: |\n  x", None),
        (SET_NO, "f.yaml", "a: &x always\nb: *x\n", None),
        (SET_NO, "f.yaml", "a: always\n", 'a: "no"\n'),
        (SET_NO, "f.yaml", "b: |+\n  x\n\n", 'b: |+\n  x\n\na: "no"\n'),
        (REPLACE_IN_VALUE, "f.json", '{"a": "OLD/x"}', r'{"a": "c:\\n: \"/x"}'),
        (REPLACE_IN_VALUE, "f.toml", 'a = "OLD/x"', r'a = "c:\\n: \"/x"'),
        (REPLACE_IN_VALUE, "f.yaml", "a: OLD/x", r"""a: 'c:\n: "/x'"""),
        (REPLACE_IN_VALUE.replace("file.data.a", "file.text"), "f.yaml", "a: b # OLD", r'a: b # c:\n: "'),
    ],
)
def test_a_rules_own_edit(repo, call, rule, path, before, after):
    condition, edit = rule.split("|")
    repo.policy(f'data: {{end: "\\n"}}\nrules:\n  own:\n    paths: "f.*"\n    {condition}\n    edit: {edit}\n')
    repo.write({path: before})
    done = call(repo, "fix")
    assert (read(repo, path), done.returncode) == ((after, 0) if after else (before, 1)), done.output


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ("paths: a, edit: {set: file.data.a}", "an `edit` is `set` and `to`"),
        ("paths: a, edit: {append: some words}", "text needs quotes of its own"),
        ("paths: a, edit: {replace: '\"a\"', with: '\"b\"'}", "needs a place in the file"),
        ("edit: {append: '\"a\"'}", "suits only file and document rules"),
    ],
)
def test_a_mistake_in_an_edit(repo, call, keys, complaint):
    repo.write({POLICY: f"rules: {{own: {{require: changed('a'), {keys}}}}}"})
    done = call(repo, "fix")
    assert done.returncode == 2 and complaint in done.output, done.output


def test_lint_and_diff_know_of_edits(repo, call):
    rule = "rules: {{own: {{why: w, paths: '*.md', require: file.stem == lower(file.stem), edit: {{append: '{}'}}}}}}"
    repo.policy(rule.format('"a"'))
    repo.policy(rule.format('"b"'))
    assert "edit-never-made" in call(repo, "lint").output
    done = call(repo, "diff", "HEAD^", "HEAD")
    assert done.returncode == 0 and "its `edit` has changed" in done.output


def test_an_edit_that_another_rule_refuses_is_not_made(repo, call):
    repo.policy(RECORDS + 'rules: {dated: {each: adr, when: doc.status == "accepted", require: has(doc.date)}}')
    repo.stage({"docs/1.md": adr(1, "acepted"), "docs/2.md": adr(2, "propsed")})
    assert [fix["edits"][0]["path"] for fix in fixes(call(repo, "check", "--format", "json"))] == ["docs/2.md"]
    done = call(repo, "fix")
    assert done.returncode == 1 and "not done in docs/1.md, as it would break dated" in done.output
    assert (read(repo), read(repo, "docs/2.md")) == (adr(1, "acepted"), adr(2))


def test_an_edit_that_harms_another_file_is_found_among_the_others(repo, call):
    rule = """rules: {spare: {paths: a.txt, forbid: 'lookup("adr", "3").status == "proposed"'}}"""
    repo.policy(RECORDS + rule, {"a.txt": "a\n"})
    repo.commit({f"docs/{n}.md": adr(n, "propsed") for n in range(1, 6)})
    done = call(repo, "fix", "--all")
    assert [n for n in range(1, 6) if read(repo, f"docs/{n}.md") == adr(n)] == [1, 2, 4, 5], done.output
    assert "not done in docs/3.md, as it would break spare" in done.output


def test_mending_old_faults_spares_what_may_not_be_changed(repo, call):
    rule = "rules: {tabs: {paths: '**', forbid: 'find_all(file.text, \"colour\")', edit: {replace: 'find_all(file.text, \"colour\")', with: '\"color\"'}}}"  # noqa: E501
    lifecycle = "    lifecycle: {field: status, frozen: [accepted]}\n"
    repo.policy(RECORDS + lifecycle + rule, {"docs/1.md": adr(1, "accepted", body="colour\n"), "a.txt": "colour\n"})
    assert "as it would break adr.frozen" in call(repo, "fix", "--all").output
    assert repo.git("status", "--porcelain") == "M a.txt"


def test_a_program_judges_the_edit_too(repo, call):
    command = "commands: {calm: {run: [sh, -c, '! grep -rq rejected docs']}}\nrules: {calm: {require: command('calm')}}"
    repo.policy(RECORDS + command)
    assert call(repo, "trust").returncode == 0
    repo.write({"docs/1.md": adr(1, "Rejected"), "docs/2.md": adr(2, "Accepted")})
    call(repo, "fix")
    assert (read(repo), read(repo, "docs/2.md")) == (adr(1, "Rejected"), adr(2, "accepted"))


def test_the_packs_mend_a_link_back_and_a_links_letter_case(repo, call):
    old = adr(1, "superseded", "superseded_by: 2\n")
    repo.policy(
        "use: [adr, links]",
        {"docs/adr/0001-a.md": adr(1, "accepted"), "docs/adr/0002-b.md": adr(2), "docs/Guide.md": "# A\n"},
    )
    repo.write({"docs/adr/0001-a.md": old, "src/a.md": "😀 [a](../Docs/guide.md#a) [b](none.md)\n"})
    done = call(repo, "fix")
    assert "supersedes" in read(repo, "docs/adr/0002-b.md") and "successor-agrees]: the" not in done.output
    assert read(repo, "src/a.md") == "😀 [a](../docs/Guide.md#a) [b](none.md)\n"


def test_a_link_back_under_a_misspelt_name_is_not_added_again(repo, call):
    links = "      by: {refers_to: adr}\n      replaces: {list: true, refers_to: adr}\n"
    rule = "rules: {r: {each: adr, when: has(doc.by), require: 'doc.id in get(lookup(\"adr\", doc.by).replaces, [])'}}"
    repo.policy(f"{RECORDS}{links}    closed: true\n{rule}")
    repo.write({"docs/1.md": adr(1, more="by: 2\n"), "docs/2.md": adr(2, more="replcaes: [1]\n")})
    assert call(repo, "fix").returncode == 0
    assert read(repo, "docs/2.md") == adr(2, more="replaces: [1]\n")


@pytest.mark.skipif(os.name == "nt", reason="it needs a terminal")
def test_a_terminal_is_offered_the_other_fixes(records):
    records.write({"docs/1.md": adr(1, "Accepted", "date: 03/04/2026\n"), "docs/2.md": adr(2, "done")})
    ours, theirs = os.openpty()
    argv = [sys.executable, "-P", "-m", "socratic_gate", "fix"]
    with subprocess.Popen(argv, cwd=records.path, stdin=theirs, stdout=theirs) as process:
        os.write(ours, b"7\n2\n\n")
        assert process.wait(60) == 1
    os.close(theirs)
    os.close(ours)
    assert (read(records), read(records, "docs/2.md")) == (adr(1, "accepted", "date: 2026-03-04\n"), adr(2, "done"))


class TestNothingIsLost:
    @pytest.fixture
    def faulty(self, records):
        records.stage({"docs/1.md": adr(1, "Accepted"), "docs/2.md": adr(2, "Accepted")})
        return records

    def assert_untouched(self, repo):
        assert repo.git("status", "--porcelain") == "A  docs/1.md\nA  docs/2.md"
        assert read(repo) == adr(1, "Accepted")

    def test_a_partly_staged_file(self, faulty, call):
        faulty.write(
            {"docs/1.md": adr(1, "Accepted", "tags: [Data]\n", "Unstaged.\n"), "docs/3.md": adr(3, "Accepted")}
        )
        (faulty.path / "docs/1.md").chmod(0o750)
        assert call(faulty, "fix", "--stage").returncode == 0
        assert staged(faulty) == adr(1, "accepted")
        assert read(faulty) == adr(1, "accepted", "tags: [data]\n", "Unstaged.\n")
        assert faulty.git("status", "--porcelain") == "AM docs/1.md\nA  docs/2.md\n?? docs/3.md"
        assert (faulty.path / "docs/1.md").stat().st_mode & 0o777 == 0o750

    def test_line_ends_that_git_converts(self, records, call):
        records.git("config", "core.autocrlf", "true")
        records.stage({"docs/1.md": adr(1, "Accepted").replace("\n", "\r\n")})
        assert call(records, "fix", "--stage").returncode == 0
        assert read(records) == adr(1, "accepted").replace("\n", "\r\n")
        assert records.git("diff") == ""

    def test_a_file_that_changed_since_it_was_read(self, faulty, call, monkeypatch):
        def type_first(*given):
            faulty.write({"docs/2.md": "Newer work.\n"})
            saving.save(*given)

        monkeypatch.setattr(fixer, "save", type_first)
        done = call(faulty, "fix", "--stage")
        assert done.returncode == 2 and "docs/2.md has changed since it was read" in done.output
        assert read(faulty, "docs/2.md") == "Newer work.\n" and read(faulty) == staged(faulty) == adr(1, "Accepted")

    def test_links_that_lead_out(self, records, call, tmp_path):
        records.commit({"docs/1.md": adr(1, "Accepted")})
        outside = (records.path / "docs").rename(tmp_path / "outside")
        (records.path / "docs").symlink_to(outside)
        call(records, "fix", "--all")
        (records.path / "docs").unlink()
        (records.path / "docs").mkdir()
        (records.path / "docs/1.md").symlink_to(outside / "1.md")
        call(records, "fix", "--all")
        assert (records.path / "docs/1.md").is_symlink() and (outside / "1.md").read_text() == adr(1, "Accepted")

    @pytest.mark.parametrize(
        ("problem", "status"), [(OSError(errno.ENOSPC, "No space"), 2), (KeyboardInterrupt(), 130)]
    )
    def test_a_full_disk_or_ctrl_c_at_the_second_file(self, faulty, call, monkeypatch, problem, status):
        write = saving._write_like

        def stop(original, copy, file):
            write(original, copy, saving.NewFile(file.content[:9]) if original.endswith("2.md") else file)
            if original.endswith("2.md"):
                raise problem

        monkeypatch.setattr(saving, "_write_like", stop)
        assert call(faulty, "fix", "--stage").returncode == status
        self.assert_untouched(faulty)

    def test_ctrl_c_among_the_renames_waits_for_them(self, faulty, call, monkeypatch):
        rename = os.replace

        def interrupted(source, target):
            rename(source, target)
            if str(target).endswith("1.md"):
                signal.raise_signal(signal.SIGINT)

        monkeypatch.setattr(os, "replace", interrupted)
        assert call(faulty, "fix").returncode == 130
        assert (read(faulty), read(faulty, "docs/2.md")) == (adr(1, "accepted"), adr(2, "accepted"))

    def test_a_locked_index(self, faulty, call):
        (faulty.path / ".git/index.lock").touch()
        assert call(faulty, "fix", "--stage").returncode == 2
        self.assert_untouched(faulty)
