import json
import re

import pytest
from repos import POLICY, Repo, git_version

from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.programs.files import ProgramFiles
from socratic_gate.evidence.programs.trust import Program, TrustStore
from socratic_gate.tools.trust import programs_in

RULES = "rules:\n  no-logs: {why: Logs are noise., forbid: 'changed(\"*.log\")'}\n"
RUNS_CODE = "commands:\n  lint: {run: [git, version]}\nrules:\n  linted: {why: Tidy., require: command('lint')}\n"
STAGES = ("pre-commit", "commit-msg", "pre-merge-commit", "pre-push")
WORKFLOW = ".github/workflows/gate.yml"


def after_git(done):
    """The lines after those on git's version, which has a remedy if it is old."""
    return done.stdout.splitlines()[1 if git_version() >= (2, 38) else 2 :]


def complaints(repo, check, **options):
    done = repo.gate("doctor", "--format", "json", **options)
    result = json.loads(done.stdout)
    assert done.returncode == (not result["ok"]) == any(each["status"] == "problem" for each in result["checks"])
    assert all(bool(each["remedy"]) == (each["status"] != "ok") for each in result["checks"])
    found = [each for each in result["checks"] if each["check"] == check and each["status"] != "ok"]
    return [f"{each['status']}: {each['detail']} => {each['remedy']}" for each in found]


def script(repo, path, text):
    repo.write({path: f"#!/bin/sh\n{text}\n"})
    (repo.path / path).chmod(0o755)


@pytest.fixture
def repo(repo):
    repo.policy(RULES)
    return repo


def test_a_healthy_repository_from_any_folder(repo):
    repo.commit({WORKFLOW: "steps:\n  - uses: example/socratic-gate@v1\n"})
    repo.install()
    done = repo.gate("doctor", cwd=".github")
    assert done.returncode == 0
    assert after_git(done) == [
        *(f"ok      hooks: {stage} runs the gate" for stage in STAGES),
        "ok      policy: it loads, with 1 rule",
        "ok      target: work merges into main",
        "ok      trust: the policy runs no code",
        f"ok      ci: {WORKFLOW} runs the gate",
    ]


def test_hooks_that_are_missing_switched_off_or_stale(repo):
    assert "remedy: run `socratic-gate install`" in repo.gate("doctor").stdout
    repo.install()
    (repo.path / ".git/hooks/commit-msg").chmod(0o644)
    push = repo.path / ".git/hooks/pre-push"
    push.write_text(re.sub(r"(?m)^python=.*", "python='/no such/python'", push.read_text()))
    assert complaints(repo, "hooks") == [
        "problem: .git/hooks/commit-msg is not executable, so git skips it => run `chmod +x .git/hooks/commit-msg`",
        "problem: pre-push runs /no such/python, which is gone => run `socratic-gate install` again",
    ]
    repo.install()
    assert complaints(repo, "hooks") == []


def test_hooks_that_core_hookspath_has_left_behind(repo, tmp_path):
    repo.install()
    repo.git("config", "core.hooksPath", tmp_path / "shared")
    assert ["install --force" in each for each in complaints(repo, "hooks")] == [True] * 4
    repo.install("--force")
    assert complaints(repo, "hooks") == []


def test_the_remedy_for_husky_works(repo):
    repo.git("config", "core.hooksPath", ".husky/_")
    assert "npx husky" in complaints(repo, "hooks")[0]
    for stage in STAGES:
        script(repo, f".husky/_/{stage}", f'exec sh -e .husky/{stage} "$@"')
    repo.write({".husky/pre-commit": "# socratic-gate hook pre-commit\n"})
    for complaint in complaints(repo, "hooks"):
        line, path = re.search(r"add the line `(.*)` to (.*)", complaint).groups()
        repo.write({path: line + "\n"})
    assert complaints(repo, "hooks") == []
    assert "block[no-logs]" in repo.try_commit({"a.log": "x\n"}).output


@pytest.mark.parametrize("tool", ["pre-commit", "prek"])
def test_a_framework_that_is_half_set_up(repo, tool, tmp_path):
    hooks = "".join(f"      - id: socratic-gate{end}\n" for end in ("", "-commit-msg"))
    repo.write({".pre-commit-config.yaml": f"repos:\n  - repo: {repo.path}\n    rev: v1\n    hooks:\n{hooks}"})
    homes = {"PRE_COMMIT_HOME": str(tmp_path / "home"), "PREK_HOME": str(tmp_path / "home")}
    assert repo.run(tool, "install", env=homes).returncode == 0
    assert [each.partition(" => ")[2] for each in complaints(repo, "hooks")] == [
        f"run `{tool} install -t commit-msg`",
        f"run `{tool} install -t pre-merge-commit`",
        f"add the hook socratic-gate-push to .pre-commit-config.yaml, and run `{tool} install -t pre-push`",
    ]
    assert "SKIP" in complaints(repo, "hooks", env={"SKIP": "socratic-gate"})[0]


def test_a_policy_that_is_broken_or_absent(repo):
    repo.write({POLICY: "version: 1\n" + RULES.replace("forbid", "forbdi")})
    (broken,) = complaints(repo, "policy")
    assert f"{POLICY}:3" in broken and "forbid" in broken
    repo.write({POLICY: None})
    (absent,) = complaints(repo, "policy")
    assert absent.startswith("problem: there is no policy here => ") and POLICY in absent


def test_policy_files_that_are_not_loaded(repo):
    strays = {
        "policies/more.yaml": RULES,
        ".socratic-gate.yaml": RULES,
        "socratic-gate.toml": "[rules.a]\n",
        ".github/socratic-gate.json": '{"version": 1, "rules": {}}',
        ".socratic_gate/policy.yaml": RULES,
        "api/.socratic-gate/policy.yaml.txt": RULES,
        ".socratic-gate/more.yaml.txt": RULES,
        ".socratic-gate/ignored.yaml": RULES.replace("no-logs", "other"),
    }
    innocent = {
        ".gitignore": "ignored.yaml\n",
        "api/.socratic-gate/policy.yaml": RULES,
        "examples/a/.socratic-gate/policy.yaml": RULES,
        ".socratic-gate/README.md": RULES,
        ".gitlab/socratic-gate.yml": "gate:\n  rules:\n    - if: $CI_MERGE_REQUEST_IID\n",
        "policies/role.yaml": "apiVersion: rbac.authorization.k8s.io/v1\nrules: []\n",
    }
    repo.write(strays | innocent)
    assert sorted(each.split()[1] for each in complaints(repo, "policy")) == sorted(strays)


def test_the_target(repo, tmp_path):
    repo.git("branch", "-m", "trunk")
    assert complaints(repo, "target")[0].startswith("warning: there is no origin/HEAD, main or master")
    repo.policy("target: develop\n" + RULES)
    assert complaints(repo, "target")[0].startswith("problem: the target develop does not exist here")

    fresh = Repo.init(tmp_path / "fresh")
    fresh.commit()
    fresh.write({POLICY: "version: 1\n" + RULES})
    assert complaints(fresh, "target")[0].endswith("land the policy on main")


def test_code_that_is_not_trusted(repo):
    repo.policy(RUNS_CODE)
    assert complaints(repo, "trust")[0].endswith("read it, then run `socratic-gate trust`")
    assert repo.gate("trust").returncode == 0
    assert complaints(repo, "trust") == []


@pytest.mark.parametrize(
    ("files", "runs"),
    [
        ({".gitlab-ci.yml": "gate:\n  script: socratic-gate ci\n"}, True),
        ({WORKFLOW: "- uses: ./\n", "action.yml": "name: socratic-gate\n"}, True),
        ({WORKFLOW: "- uses: ./\n# - run: socratic-gate ci\n- run: pip install socratic-gate\n"}, False),
    ],
)
def test_ci(repo, files, runs):
    repo.write(files)
    assert (complaints(repo, "ci") == []) == runs


def test_a_bare_repository(repo, tmp_path):
    bare = Repo.init(tmp_path / "bare", "--bare")
    assert complaints(bare, "hooks") == [
        "problem: hooks/pre-receive does not run the gate => run `socratic-gate install`"
    ]
    bare.install()
    assert complaints(bare, "policy")[0].startswith("warning: the default branch has no policy yet")
    repo.git("push", "-q", bare.path, "main")
    done = bare.gate("doctor")
    assert done.returncode == 0
    assert after_git(done) == [
        "ok      hooks: pre-receive runs the gate",
        "ok      policy: it loads, with 1 rule",
        "ok      trust: the policy runs no code",
    ]


def test_trust_in_a_bare_repository(repo, tmp_path):
    repo.policy(RUNS_CODE)
    repo.git("clone", "-q", "--bare", ".", tmp_path / "bare")
    bare = Repo(tmp_path / "bare")
    assert complaints(bare, "trust")[0].endswith("run `socratic-gate trust HEAD`")
    assert bare.gate("trust", "HEAD").returncode == 0
    assert complaints(bare, "trust") == []


def test_outside_a_repository(tmp_path):
    done = Repo(tmp_path).gate("doctor", env={"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)})
    assert done.returncode == 2
    assert "repository" in done.stderr


def test_trust_that_was_recorded_before_it_covered_imports(repo):
    repo.policy(RUNS_CODE.replace("git, version", "python, lint.py"), {"lint.py": "import words\n", "words.py": ""})
    with Git(str(repo.path)) as git, programs_in(git, None, None) as [program]:
        only_named = ProgramFiles(program.spec, False, lambda path: None)
        store = TrustStore(git)
        store.records[Program(program.what, program.spec, only_named, program.home, program.change).digest()] = {}
        store.save()
    assert repo.gate("trust", "--list").stdout.startswith("trusted:")
    assert complaints(repo, "trust") == []
