import json
import shutil

import forge
import pytest
from gates import merging
from in_process import json_from
from repos import POLICY, Repo

from socratic_gate.policy.lock import content_hash

COPY = ".socratic-gate/packs/base"
BLOCKED = {("base.no-logs", "a.log"): "fail"}
WHOLE = {
    "more.yaml": """\
use: [hygiene]
severity: {hygiene.large-files: off}
commands: {scan: {run: [sh, bin/scan.sh]}}
documents:
  note: {paths: notes/*.md, schema: schemas/note.json}
rules:
  scanned: {require: 'command("scan")'}
  service: {paths: service.json, require: 'fits(file.data, "schemas/service.json")'}
""",
    "bin/scan.sh": '. "$(dirname "$0")/more.sh"\n',
    "bin/more.sh": "test ! -e bad\n",
    "schemas/note.json": '{"$ref": "owned.json"}',
    "schemas/service.json": '{"$ref": "owned.json"}',
    "schemas/owned.json": '{"required": ["owner"]}',
    "pack.test.yaml": """\
- {name: a log, after: {a.log: x}, expect: {no-logs: fail}}
- {name: a setting, settings: {banned: [b]}, after: {a.log: x}, expect: {base.no-logs: pass}}
- {name: a scan, commands: {scan: false}, after: {a: x}, expect: {scanned: fail}}
""",
}
FAULTS = {"bad": "x", "service.json": "{}", "notes/a.md": "---\ntitle: A\n---\n"}


def edit_with_its_hash(repo, files):
    repo.write({f"{COPY}/{path}": content for path, content in files.items()})
    folder, lock = repo.path / COPY, repo.path / ".socratic-gate/packs.lock"
    held = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    pins = json.loads(lock.read_text())
    pins["packs"]["base"]["hash"] = content_hash(held)
    lock.write_text(json.dumps(pins))


@pytest.mark.parametrize("options", [(), ("--depth=1",), ("-c", "core.autocrlf=true")])
def test_every_gate_judges_with_the_source_gone(repo, upstream, add, call, tmp_path, options):
    add()
    repo.commit()
    repo.commit({"later.txt": "x\n"})
    shutil.rmtree(upstream.path)
    repo.git("clone", "-q", *options, repo.path.as_uri(), tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    assert (b"\r\n" in (clone.path / COPY / "pack.yaml").read_bytes()) == ("core.autocrlf=true" in options)
    write = {"tool_name": "Write", "tool_input": {"file_path": str(clone.path / "a.log"), "content": "x"}}
    payload = json.dumps({"hook_event_name": "PreToolUse", "cwd": str(clone.path), **write})
    assert "base.no-logs" in call(clone, "hook", "agent", "--host", "claude", stdin=payload).output
    clone.git("switch", "-qc", "work")
    clone.stage({"a.log": "x"})
    assert clone.outcomes() == clone.outcomes(mode="all") == BLOCKED
    clone.commit()
    assert merging(clone) == BLOCKED


def test_a_bare_server_judges_with_the_source_gone(repo, server, upstream, add, call):
    add()
    repo.commit()
    repo.git("push", "-q", "origin", "main")
    shutil.rmtree(upstream.path)
    call(server, "install")
    repo.commit({"a.log": "x"})
    pushed = repo.run("git", "push", "origin", "main")
    assert pushed.returncode and "base.no-logs" in pushed.output


def test_a_change_to_the_copy_and_its_hash_is_judged_by_the_targets_copy(repo, upstream, add, ci):
    upstream.release("v1.1.0", WHOLE)
    add()
    base = repo.commit()
    repo.git("switch", "-qc", "work")
    weaker = {"pack.yaml": upstream.pack.replace("*.log", "*.no"), "bin/more.sh": "true\n", "schemas/owned.json": "{}"}
    edit_with_its_hash(repo, weaker)
    done = ci("pull_request", forge.pull_request(base, repo.commit({"a.log": "x", **FAULTS})))
    failed = ("base.no-logs", "base.scanned", "base.service", "base.note.schema")
    assert done.outcomes == dict.fromkeys((*failed, "policy.weakened"), "fail")
    assert "Weakens it" in done.summary and all(f"the rule {rule}" in done.summary for rule in failed)


def test_a_broken_copy_on_the_target_falls_back_to_the_last_whole_one(repo, upstream, add):
    upstream.release("v1.1.0", {"notes.txt": "x"})
    repo.policy("rules: {own: {require: 'true'}}\n")
    add()
    repo.commit()
    repo.commit({f"{COPY}/notes.txt": None})
    repo.git("switch", "-qc", "work")
    repo.commit({"a.log": "x"})
    assert merging(repo) == BLOCKED


def test_a_pack_has_settings_tests_and_programs_that_need_trust(repo, upstream, add, call):
    upstream.release("v1.1.0", WHOLE)
    add("--name", "org")
    own = "use: [hygiene, {org: {banned: ['*.tmp']}}]\ncommands: {scan: {run: ['true']}}\n"
    repo.commit({POLICY: own})
    repo.stage({"a.log": "x", "a.tmp": "<<<<<<< a\n=======\n>>>>>>> b\n"})
    found = {rule: outcome for (rule, _), outcome in repo.outcomes().items()}
    failed = ("org.no-logs", "hygiene.conflict-markers", "org.hygiene.conflict-markers")
    assert found == {**dict.fromkeys(failed, "fail"), "org.scanned": "unknown"}
    call(repo, "trust")
    assert ("org.scanned", None) not in repo.outcomes()
    assert json_from(repo.path, "test", "--pack", "org")[1]["passed"] == 3
    assert json_from(upstream.path, "test", "--pack", "base")[1]["passed"] == 3
    assert "no tests" in call(repo, "test").output
    repo.commit()
    # A new rule changes no program.
    upstream.release("v1.2.0", {"new.yaml": "rules: {new: {require: 'true'}}", "README.md": "New."})
    assert call(repo, "pack", "update").returncode == 0
    repo.git("add", "-A")
    assert repo.outcomes() == {}


def test_a_packs_folder_is_a_floor_too(repo, upstream, call):
    upstream.release("v1.1.0", WHOLE)
    repo.stage({"a.log": "x", "schemas/service.json": "{}", "bin/scan.sh": "true", **FAULTS})
    done = call(repo, "check", "--format", "json", "--with-policy", upstream.path / "base")
    assert done.outcomes == dict.fromkeys(("base.no-logs", "base.scanned", "base.service", "base.note.schema"), "fail")


def test_a_fault_is_reported_once_where_the_pack_is_the_floor(repo, upstream, add, call):
    add()
    repo.stage({"a.log": "x"})
    report = call(repo, "check", "--format", "json", "--with-policy", upstream.path / "base").report
    assert len(report["findings"]) == report["counts"]["fail"] == 1


def test_a_python_script_leaves_the_copy_as_it_was(repo, upstream, add, call):
    policy = "commands: {c: {run: [python, -S, c.py]}}\nrules: {r: {require: 'command(\"c\")'}}"
    upstream.release("v1.1.0", {"run.yaml": policy, "c.py": "import helper\n", "helper.py": ""})
    add()
    call(repo, "trust")
    repo.stage({})
    assert call(repo, "check").returncode == 0 and not list(repo.path.rglob("__pycache__"))


def test_no_gate_imports_gitpython(repo, add):
    add()
    repo.stage({"a.log": "x"})
    imported = repo.gate("check", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "socratic_gate.policy.lock" in imported and "git.cmd" not in imported


def test_an_unmet_requirement_says_upgrade_and_nothing_stands_in(repo, call):
    repo.policy("requires: '>=0.2'\nrules: {a: {require: 'true'}}\n", {".socratic-gate/b.yaml": "requires: '0.1'"})
    assert call(repo, "check").returncode == 0
    repo.commit({POLICY: "novelty: 1\nrequires: '>=0.10'\n"})
    repo.git("switch", "-qc", "work")
    repo.commit({POLICY: "rules: {a: {require: 'true'}}\n"})
    done = call(repo, "check", "--range", "main..work")
    assert done.returncode == 2 and "0.10 or later" in done.output and "upgrade" in done.output
    assert "unknown key" not in done.output
    repo.stage({POLICY: "requires: soon\n"})
    assert 'cannot read the requirement "soon"' in call(repo, "check").output
    repo.stage({POLICY: "use: [dco]\n", ".socratic-gate/packs.lock": '{"version": 2}'})
    assert "upgrade" in call(repo, "check").output
