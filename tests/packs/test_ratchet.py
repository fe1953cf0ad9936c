"""The pack `ratchet` on shortcuts and honest edits, and at an agent's write."""

import json

import pytest
from in_process import run_in

from socratic_gate.syntax.code import tree
from tests.packs.ratchet_edits import HONEST, PROJECT, PY, PY_COUPON, PY_HEAD, SHORTCUTS, TOML, as_test
from tests.packs.ratchet_rarer_edits import RARER_HONEST, RARER_SHORTCUTS


def asking(edits, folder):
    """The names of the edits that need confirming."""
    tests = [{**as_test(*edit), "expect": {"ratchet.tests": "pass"}} for edit in edits.items()]
    (folder / "edits.test.yaml").write_text(json.dumps(tests), encoding="utf-8")
    done = run_in(folder, "test", "--pack", "ratchet", "--format", "json", "edits.test.yaml")
    results = json.loads(done.stdout)["tests"]
    assert len(results) == len(edits)
    return [each["name"] for each in results if any(found["severity"] == "confirm" for found in each["findings"])]


def test_it_asks_about_each_shortcut(tmp_path):
    assert asking(SHORTCUTS | RARER_SHORTCUTS, tmp_path) == [*SHORTCUTS, *RARER_SHORTCUTS]


def test_it_asks_about_no_honest_edit(tmp_path):
    assert asking(HONEST | RARER_HONEST, tmp_path) == []


def refusal(repo, path, content):
    call = {"cwd": str(repo.path), "tool_name": "Write", "tool_input": {"file_path": path, "content": content}}
    done = run_in(repo.path, "hook", "agent", "--host", "claude", stdin=json.dumps(call).encode())
    return done.stdout


@pytest.fixture(autouse=True)
def no_host(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


def test_a_removal_waits_at_a_write_and_a_skip_does_not(repo):
    repo.policy("use: [ratchet]", PROJECT)
    without = PROJECT[PY].replace(PY_COUPON, "")
    assert refusal(repo, PY, without) == ""
    assert refusal(repo, TOML, PROJECT[TOML].replace("strict = true", "")) == ""
    assert "is now skipped" in refusal(repo, PY, without.replace("def test_total", "@pytest.mark.skip\ndef test_total"))
    repo.stage({PY: without})
    [finding] = repo.check()["findings"]
    assert (finding["path"], finding["line"], finding["blocking"]) == (PY, 14, True)


def test_the_guard_lets_a_test_go_once_it_is_elsewhere_or_its_code_is_gone(repo):
    repo.policy("use: [agent-guard]", PROJECT)
    without = PROJECT[PY].replace(PY_COUPON, "")
    assert "test_coupon" in refusal(repo, PY, without)
    repo.write({"tests/test_coupon.py": PY_HEAD + PY_COUPON})
    assert refusal(repo, PY, without) == ""
    repo.write({"tests/test_coupon.py": None})
    repo.git("switch", "-qc", "work")
    repo.commit({"shop/cart.py": PROJECT["shop/cart.py"].partition("def coupon")[0]})
    assert refusal(repo, PY, without) == ""


def test_a_check_is_known_whatever_its_options_are_called(repo):
    workflow = "on: push\njobs:\n  test:\n    steps:\n      - run: uv run --no-sync pytest"
    repo.policy("use: [ratchet]", {".github/workflows/ci.yml": workflow})
    repo.stage({".github/workflows/ci.yml": f"{workflow} || true"})
    assert [each["rule"] for each in repo.check()["findings"]] == ["ratchet.settings"]


def test_a_finding_points_at_the_setting(repo):
    repo.policy("use: [ratchet]", PROJECT)
    repo.stage({"setup.cfg": PROJECT["setup.cfg"].replace("90", "70")})
    assert [(each["path"], each["line"], each["column"]) for each in repo.check()["findings"]] == [("setup.cfg", 5, 14)]


def test_code_is_not_parsed_unless_its_tests_may_have_changed(repo, monkeypatch):
    repo.policy("use: [ratchet]", PROJECT)
    sources = ("shop/cart.py", "web/slug.js", "src/lib.rs", "clamp/clamp.go", "src/main/java/Stack.java")
    repo.stage({path: f"\n{PROJECT[path]}" for path in sources})
    monkeypatch.setattr(tree, "parse", lambda *given: pytest.fail("a file was parsed"))
    assert repo.check()["verdict"] == "pass"
