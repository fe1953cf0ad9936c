"""The language server, through a real client. One server answers for every test's repository."""

import json
import os
import re
import shutil
import sys

import pytest
from editors import Editor
from lsprotocol.types import DiagnosticSeverity as Severity
from repos import POLICY, ROOT, Repo

RULES = """\
version: 1
documents:
  adr:
    why: Other work relies on *decisions*.
    paths: docs/*
    id: id
    fields:
      id: {required: true}
      title: {required: true}
      status: {required: true, one_of: [proposed, accepted, rejected, superseded]}
      tags: {list: true, one_of: [data, user interface, 😀]}
      supersedes: {list: true, refers_to: adr}
    lifecycle:
      field: status
      start: [proposed]
      moves: {proposed: [accepted, rejected], accepted: [superseded]}
rules:
  no-todo:
    why: Notes to oneself get lost.
    paths: "*.txt"
    severity: advise
    forbid: '"TODO" in file.text'
"""


def adr(number, status="proposed", more=""):
    return f"---\nid: ADR-{number}\ntitle: Decision {number}\nstatus: {status}\n{more}---\nBody.\n"


FILES = {POLICY: RULES, "docs/1.md": adr(1, "accepted"), "docs/2.md": adr(2), "docs/old.md": adr(3, "acepted")}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    repo = Repo.init(tmp_path_factory.mktemp("lsp") / "template")
    repo.commit(FILES)
    return repo


@pytest.fixture
def repo(template, tmp_path):
    return Repo(shutil.copytree(template.path, tmp_path / "my répo 50%"))


@pytest.fixture(scope="module")
def shared_editor():
    editor = Editor()
    yield editor
    assert editor.quit() == (0, "")


@pytest.fixture
def editor(shared_editor):
    yield shared_editor
    shared_editor.close_all()


@pytest.fixture
def edit(editor, repo):
    return lambda path, text=None: editor.open(repo.path / path, text)


def test_findings_follow_the_unsaved_text_and_agree_with_check(edit, repo):
    assert edit("docs/1.md").rules == []
    buffer = edit("docs/1.md", adr(1, "proposed", "supersedes: [ADR-2, ADR-9]\n"))
    assert buffer.underlined() == ["proposed", "ADR-9"] and not repo.git("status", "--porcelain")
    shown = [(each.code, each.range.start.line + 1, each.message.split("\n")[0]) for each in buffer.diagnostics]
    assert {each.severity for each in buffer.diagnostics} == {Severity.Error}
    repo.write({"docs/1.md": buffer.text})
    assert shown == [(each["rule"], each["line"], each["message"]) for each in repo.check(mode="worktree")["findings"]]
    # Saving hides nothing.
    assert edit("docs/1.md", buffer.text + "More.\n").rules == [rule for rule, _, _ in shown]
    assert edit("docs/1.md", adr(1, "superseded")).rules == []


def test_a_floor_that_was_installed_is_shown(edit, repo, call, tmp_path):
    Repo(tmp_path / "org").write({"policy.yaml": "rules: {no-logs: {paths: '*.log', forbid: 'true'}}"})
    assert call(repo, "install", "--with-policy", tmp_path / "org").returncode == 0
    assert edit("a.log", "x").rules == ["org.no-logs"]


def test_an_old_fault_is_shown_before_the_first_edit(edit):
    assert edit("docs/old.md").underlined() == ["acepted"]


def test_severities_and_each_occurrence(edit):
    more = """\
  asks: {why: w, paths: "*.txt", severity: confirm, forbid: '"ask" in file.text'}
  old: {why: w, paths: docs/old.md, existing: allow, require: 'doc.title == "x"'}
  agents-only: {why: w, paths: "*.txt", forbid: gate == "write"}
  waits: {why: w, paths: "*.txt", require: trailers("Why")}
"""
    edit(POLICY, RULES + more)
    buffer = edit("new.txt", "TODO\nask\nand TODO\n")
    shown = sorted((each.range.start.line, each.code, each.severity) for each in buffer.diagnostics)
    assert shown == [(0, "no-todo", Severity.Warning), (1, "asks", Severity.Error), (2, "no-todo", Severity.Warning)]
    old = edit("docs/old.md", FILES["docs/old.md"] + "More.\n")
    assert {each.code: each.severity for each in old.diagnostics}["old"] == Severity.Hint


@pytest.mark.parametrize("units", ["utf-16", "utf-8", "utf-32"])
def test_places_after_an_emoji_under_crlf_and_after_a_bom(editor, repo, units):
    own = editor if units == "utf-16" else Editor(units)
    assert own.units == units
    text = adr(4, more="tags: [😀, dat|e]\n").replace("\n", "\r\n")
    buffer = own.open(repo.path / "docs/naïve 😀 #4.md", text)
    assert buffer.underlined() == ["date"]
    assert buffer.diagnostics[0].range.start.character == {"utf-8": 13, "utf-16": 11, "utf-32": 10}[units]
    assert "tags: [😀, data]\r\n" in buffer.completed("data")
    marked = own.open(repo.path / "a.txt", "\ufeff😀 TODO\r\n\f\u2028😀😀 TODO\r\n")
    assert marked.underlined() == ["TODO", "TODO"]
    assert marked.type("\ufeff😀\r😀 TODO\na\r\rb TODO\n").underlined() == ["TODO", "TODO"]
    assert own is editor or own.quit() == (0, "")


def test_a_bom_that_the_editor_hides_is_no_change(edit, repo):
    frozen = '  still: {why: w, paths: kept.txt, forbid: file.status == "modified"}\n'
    repo.commit({POLICY: RULES + frozen, "kept.txt": "\ufeffone\n"})
    assert edit("kept.txt", "one\r\n").rules == []
    assert edit("kept.txt", "two\r\n").rules == ["still"]


def test_other_buffers_count_until_they_are_closed(edit, editor):
    first = edit("docs/2.md", adr(2, more="supersedes: [ADR-7]\n"))
    assert first.rules == ["adr.field.supersedes"]
    second = edit("docs/7.md", adr(7, "wrong"))
    first.comes_to()
    assert second.rules
    second.close()
    first.comes_to("adr.field.supersedes")
    second.comes_to()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_quick_fix_lands_in_the_right_place_after_an_emoji(edit, end):
    buffer = edit("docs/4.md", adr(4, more="tags: [😀, 😀, Dtaa|]\n").replace("\n", end))
    [fix] = buffer.fixes()
    assert fix.title == 'change "Dtaa" to "data" in tags' and fix.is_preferred
    mended = buffer.with_edits(fix.edit.document_changes[0].edits)
    assert mended == adr(4, more="tags: [😀, 😀, data]\n").replace("\n", end)
    assert buffer.type(mended).rules == []


def test_a_finding_about_code_has_its_example_and_its_edit(edit, repo):
    logged = """\
  logged:
    paths: "*.py"
    for: {method: 'find_code(file, "log.error")'}
    forbid: 'inside(method, {"kind": "except_clause"})'
    edit: {replace: method, with: '"log.exception"'}
    good: "try: a\\nexcept: log.exception(b)"
"""
    repo.commit({POLICY: RULES + logged})
    buffer = edit("a.py", "try: a\nexcept: '😀'; log.er|ror(b)\n")
    assert buffer.underlined() == ["log.error"]
    assert buffer.diagnostics[0].message.endswith("good: try: a\n      except: log.exception(b)")
    [fix] = buffer.fixes()
    assert buffer.with_edits(fix.edit.document_changes[0].edits) == "try: a\nexcept: '😀'; log.exception(b)\n"


def test_a_quick_fix_is_one_that_the_whole_policy_accepts(edit):
    # A new record cannot start as accepted, but an old slip may be mended.
    assert not any(fix.is_preferred for fix in edit("docs/4.md", adr(4, "acepted|")).fixes())
    [fix] = edit("docs/old.md", adr(3, "acepted|")).fixes()
    assert [each.new_text for each in fix.edit.document_changes[0].edits] == ["accepted"]


def test_a_quick_fix_never_writes_a_masked_secret(edit, repo):
    trims = "for: {line: lines(file.text)}, require: line == trim(line), edit: {replace: line, with: trim(line)}"
    repo.commit({POLICY: RULES + f"  trimmed: {{why: w, paths: '*.cfg', {trims}}}\n"})
    assert len(edit("a.cfg", "plain| \n").fixes()) == 1
    buffer = edit("b.cfg", "https://me:" + "k3Zq81Lw" + "0pXv@db.internal/x| \n")
    assert buffer.rules == ["trimmed"] and not buffer.fixes()


def test_files_on_disk_count_too(edit, repo):
    paired = '  paired: {why: w, paths: "*.sql", require: changed("docs/*")}\n'
    repo.commit({POLICY: RULES + paired})
    buffer = edit("a.sql", "select 1\n")
    assert buffer.rules == ["paired"]
    repo.write({"docs/8.md": adr(8)})
    buffer.saved()
    buffer.comes_to()
    # While one types, the disk is listed again only at a pause.
    (repo.path / "docs/8.md").unlink()
    assert edit("a.sql", "select 2\n").rules == ["paired"]
    repo.write({"docs/9.md": adr(9)})
    edit("a.sql", "select 3\n").comes_to()


def test_a_moved_document_is_not_a_new_one(edit, repo):
    (repo.path / "docs/1.md").rename(repo.path / "docs/first.md")
    assert edit("docs/first.md").rules == []
    assert edit("docs/first.md", adr(1, "proposed")).rules == ["adr.lifecycle"]


def test_a_burst_of_edits_ends_on_the_last_and_none_is_answered_with_anothers_findings(edit, editor):
    for turn in range(21):
        buffer = edit("docs/2.md", adr(2, "accepted" if turn % 2 else "wrong"))
    assert buffer.rules
    answers = [each for each in editor.published if each.uri == buffer.uri]
    assert all(bool(each.diagnostics) == bool(each.version % 2) for each in answers)


def test_a_commit_or_a_switch_of_branch_is_noticed_without_an_edit(edit, repo):
    buffer = edit("docs/2.md", adr(2, "superseded"))
    assert buffer.rules == ["adr.lifecycle"]
    repo.git("switch", "-qc", "work")
    repo.commit({"docs/2.md": adr(2, "accepted")})
    buffer.comes_to()
    assert list(edit("docs/2.md", adr(2, "|")).completions()) == ["accepted", "rejected", "superseded", "proposed"]
    edit("docs/2.md", adr(2, "superseded")).comes_to()
    repo.git("switch", "-q", "main")
    buffer.comes_to("adr.lifecycle")


def test_each_file_is_judged_by_its_own_repository_or_by_none(editor, repo, tmp_path):
    other, bare = Repo.init(repo.path / "nested"), Repo.init(tmp_path / "no policy")
    other.write({POLICY: RULES.replace("no-todo", "theirs")})
    repo.write({".gitignore": "ignored.txt\n"})
    (tmp_path / "link").symlink_to(repo.path)
    expected = {
        repo.path / "a.txt": ["no-todo"],
        tmp_path / "link/b.txt": ["no-todo"],
        repo.path / os.fsdecode(b"caf\xe9.txt"): ["no-todo"],
        other.path / "a.txt": ["theirs"],
        repo.path / "ignored.txt": [],
        repo.path / ".git/a.txt": [],
        bare.path / "a.txt": [],
        tmp_path / "a.txt": [],
        "untitled:Untitled-1": [],
    }
    buffers = {path: editor.open(path, "TO|DO\n") for path in expected}
    assert {path: buffer.rules for path, buffer in buffers.items()} == expected
    for buffer in (buffers[tmp_path / "a.txt"], buffers[bare.path / "a.txt"]):
        assert (buffer.hover(), buffer.completions(), buffer.fixes()) == ("", {}, [])


def test_a_check_that_cannot_be_made_is_never_silent(edit, repo):
    (repo.path / ".git/config").write_text("[broken")
    [problem] = edit("docs/2.md").diagnostics
    assert problem.severity == Severity.Error and "not checked" in problem.message


def test_an_edited_policy_judges_at_once_and_a_broken_one_shows_every_mistake(edit):
    note = edit("a.txt", "FIXME and TODO\n")
    assert note.underlined() == ["TODO"]
    assert edit(POLICY, RULES.replace("TODO", "FIXME").replace("no-todo", "no-fixme")).rules == []
    note.comes_to("no-fixme")
    more = "  other: {why: 😀, require: 'chnged(\"a\")'}\n"
    broken = edit(POLICY, RULES.replace("severity", "severty") + more)
    assert sorted(broken.underlined()) == ["chnged", "severty"]
    note.comes_to("no-todo", None)
    assert "committed policy" in note.diagnostics[1].message
    broken.close()
    note.comes_to("no-todo")


def test_a_policy_that_breaks_on_disk_with_none_to_fall_back_on(editor, tmp_path):
    repo = Repo.init(tmp_path / "fresh")
    note = editor.open(repo.path / "a.txt", "TODO\n")
    assert note.rules == []
    repo.write({POLICY: "rulez: {}\n"})
    note.comes_to(None)
    assert note.diagnostics[0].severity == Severity.Error and f"{POLICY}:1:1" in note.diagnostics[0].message
    closed = (repo.path / POLICY).as_uri()
    assert editor.until(closed, lambda latest: latest.diagnostics)
    repo.write({POLICY: RULES})
    note.comes_to("no-todo")
    editor.until(closed, lambda latest: not latest.diagnostics)


def test_no_program_is_run(edit, repo, tmp_path):
    ran = tmp_path / "ran"
    script = f"open({str(ran)!r}, 'w')\n"
    plugin = f"{script}from socratic_gate import register_predicate\n@register_predicate('p')\ndef p(): return True\n"
    run = json.dumps([sys.executable, "run.py"])
    programs = f"""\
  a: {{why: w, each: file, require: command("c")}}
  b: {{why: w, each: file, require: {{predicate: p}}}}
  c: {{why: w, each: file, require: 'len(canon("hosts")) > 0'}}
  d: {{why: w, each: file, severity: advise, require: judge("Is it good?")}}
commands: {{c: {{run: {run}}}}}
canon: {{live: {{mcp: {run}}}}}
judge: {{run: {run}}}
plugins: [plugin.py]
"""
    repo.commit({POLICY: RULES + programs, "run.py": script, "plugin.py": plugin})
    assert edit(POLICY).diagnostics == []
    buffer = edit("a.txt", "TO|DO\n")
    assert buffer.rules == ["no-todo"] and buffer.hover() and not buffer.fixes() and not ran.exists()


@pytest.mark.parametrize(
    "path, text, offered, chosen, result",
    [
        ("1.md", adr(1, "|"), ["superseded", "accepted"], "superseded", "status: superseded\n"),
        ("2.md", adr(2, "ac|c"), ["accepted", "rejected", "proposed"], "accepted", "status: accepted\n"),
        ("9.md", adr(9).replace(": proposed", ":|"), ["proposed"], "proposed", "status: proposed\n"),
        ("9.md", adr(9, more="tags: [data, user i|]\n"), None, "user interface", "[data, user interface]\n"),
        ("9.md", adr(9, more="tags:\n  - |\n"), ["data", "user interface", "😀"], "data", "  - data\n"),
        ("2.md", adr(2, more="supersedes: [adr-|\n"), ["ADR-1", "ADR-3"], "ADR-3", "[ADR-3]\n"),
        ("9.rst", "Id: 9\nTitle: T\nTags: data, |\n\nBody\n", None, "😀", "Tags: data, 😀\n"),
        ("9.toml", 'id = "9"\nstatus = |\n', ["proposed"], "proposed", 'status = "proposed"\n'),
        ("9.json", '{"id": "9", "status": "p|"}', ["proposed"], "proposed", '"status": "proposed"}'),
        ("9.md", "# Nine\n\n## Status\n\npro|\n\n## Context\n", ["proposed"], "proposed", "\n\nproposed\n\n"),
    ],
)
def test_completion_of_values_states_and_ids(edit, path, text, offered, chosen, result):
    buffer = edit(f"docs/{path}", text)
    assert offered is None or list(buffer.completions()) == offered
    assert result in buffer.completed(chosen)


def test_ids_come_from_unsaved_buffers_too_and_prose_has_no_completion(edit):
    edit("docs/12.md", adr(12))
    offered = edit("docs/2.md", adr(2, more="supersedes: [ADR-1|]\n")).completions()
    assert {label: item.detail for label, item in offered.items()} == {"ADR-1": "Decision 1", "ADR-12": "Decision 12"}
    assert edit("docs/2.md", adr(2) + "\nThe status is |").completions() == {}


def test_hover_gives_the_rules_reason_as_text(edit):
    assert "Notes to oneself get lost." in edit("a.txt", "fine\nTO|DO\n").hover()
    assert edit("a.txt", "fi|ne\nTODO\n").hover() == ""
    about = edit("docs/2.md", adr(2, "prop|osed")).hover()
    assert r"relies on \*decisions\*" in about and "adr.lifecycle" in about and "rejected" in about


@pytest.mark.parametrize(
    "text, label, absent, result",
    [
        ("|", "waivers", "why", "waivers: "),
        ("  r:\n    |", "require", "rules", "    require: "),
        ("  r:\n    why: w\n    req|\n    each: adr\n", "require", "why", "    require: \n"),
        ("  r: {why: w, sev|}", "severity", "why", "severity: }"),
        ("  r:\n    severity: |", "advise", "why", "severity: advise"),
        ("  r:\n    each: |", "adr", "changed", "each: adr"),
        ("  r:\n    require: not chan|", "changed", "any_of", "not changed"),
        ("  r:\n    require:\n      any:\n        - commit.author.|", "email", "changed", "author.email"),
        ("  r:\n    require:\n      |", "all:", "why", "all: "),
        ("  r:\n    each: adr\n    when: doc.st|", "status", "path", "doc.status"),
        ("  r:\n    message: see {file.|} now", "path", "changed", "{file.path}"),
        ("  r:\n    let: {size: 1}\n    when: si|", "size", "why", "when: size"),
        ("use: [hyg|]", "hygiene", "why", "[hygiene]"),
    ],
)
def test_completion_in_a_policy(edit, text, label, absent, result):
    buffer = edit(POLICY, RULES + text)
    assert absent not in buffer.completions() and result in buffer.completed(label)


def test_hover_in_a_policy_and_no_completion_in_its_prose(edit):
    assert "How a failure is treated" in edit(POLICY, RULES.replace("severity", "sev|erity")).hover()
    assert "changed(" in edit(POLICY, RULES + '  r: {why: w, require: chan|ged("a")}').hover()
    assert edit(POLICY, RULES.replace("file.text", "file.te|xt")).hover().startswith("`text: ")
    for text in ("  r:\n    why: it |", '  r:\n    require: changed("a |")', "# a |"):
        buffer = edit(POLICY, RULES + text)
        assert (buffer.completions(), buffer.hover()) == ({}, "")


def test_without_pygls_it_says_what_to_install(repo):
    hidden = "import sys; sys.modules['lsprotocol'] = None; from socratic_gate.frontends.cli import run; run()"
    done = repo.run(sys.executable, "-P", "-c", hidden, "lsp")
    assert done.returncode == 2 and '"lsp" extra' in done.stderr and not done.stdout


IN_NEOVIM = """
local function underlined()
  local found = {}
  for _, each in ipairs(vim.diagnostic.get(0)) do
    table.insert(found, vim.api.nvim_buf_get_text(0, each.lnum, each.col, each.end_lnum, each.end_col, {})[1])
  end
  return found
end
vim.cmd.edit("docs/4.md")
vim.wait(60000, function() return #underlined() == 1 end, 20)
local opened = underlined()
vim.api.nvim_buf_set_lines(0, 4, 5, true, { "tags: [😀, 😀, Data]" })
vim.wait(60000, function() return underlined()[1] == "Data" end, 20)
local typed = underlined()
vim.api.nvim_win_set_cursor(0, { 5, 0 })
vim.lsp.buf.code_action({ apply = true })
vim.wait(60000, function() return #underlined() == 0 end, 20)
vim.cmd("silent write")
io.stdout:write(vim.json.encode({ opened = opened, typed = typed }))
vim.cmd("quit!")
"""


@pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not installed")
def test_in_neovim_with_the_manuals_own_set_up(repo, tmp_path):
    [set_up] = re.findall(r"(?s)```lua\n(.*?)```", (ROOT / "docs/integrations.md").read_text(encoding="utf-8"))
    (tmp_path / "init.lua").write_text(set_up, encoding="utf-8")
    (tmp_path / "try.lua").write_text(IN_NEOVIM, encoding="utf-8")
    repo.write({"docs/4.md": "\ufeff" + adr(4, more="tags: [😀, nonsense]\n").replace("\n", "\r\n")})
    homes = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    done = repo.run("nvim", "--headless", "-n", "-u", tmp_path / "init.lua", "-l", tmp_path / "try.lua", env=homes)
    assert done.returncode == 0, done.output
    assert json.loads(done.stdout) == {"opened": ["nonsense"], "typed": ["Data"]}
    mended = "\ufeff" + adr(4, more="tags: [😀, 😀, data]\n").replace("\n", "\r\n")
    assert (repo.path / "docs/4.md").read_bytes() == mended.encode()
