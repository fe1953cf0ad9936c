"""`explain --format agents`, and the same text at the start of a session."""

import pytest


def test_the_guide_says_what_each_rule_asks(agent, call):
    guide = call(agent.repo, "explain", "--format", "agents").stdout
    for line in (
        "- `status` is required and takes `proposed`, `accepted` or `superseded`.",
        "- Once one is `accepted`, do not rewrite or delete it.",
        "does not match `TODO`. Finished code has no notes to self.",
        "### Shell commands",
    ):
        assert line in guide
    assert call(agent.repo, "explain", "no-todo", "--format", "agents").returncode == 2
    # An edit to the policy counts for an agent only once it is committed.
    agent.repo.write({".socratic-gate/policy.yaml": "use: [dco]"})
    start = {"hook_event_name": "SessionStart", "cwd": str(agent.repo.path / "src")}
    for host in ("claude", "codex", "gemini"):
        context = {"hookEventName": "SessionStart", "additionalContext": guide}
        assert agent.send(host, start, "--start") == {"hookSpecificOutput": context}
    assert agent.send("cursor", start, "--start") == {"additional_context": guide}
    assert agent.send("opencode", {"cwd": start["cwd"]}, "--start") == {"context": guide}


def test_a_session_without_a_policy_is_told_nothing(agent):
    agent.repo.commit({".socratic-gate/policy.yaml": None})
    assert agent.send("claude", {"cwd": str(agent.repo.path)}, "--start") is None


def test_a_packs_settings_are_filled_in_and_what_is_off_is_left_out(repo, call):
    repo.policy("use: [conventional-commits, adr]\nseverity: {adr.frozen: off}")
    guide = call(repo, "explain", "--format", "agents").stdout
    assert "longer than 100 characters" in guide and "feat, fix" in guide and "do not rewrite" not in guide


def test_a_rule_is_told_by_its_files_its_reason_its_fix_and_an_example(repo, call):
    repo.policy("""
        use: [lockfiles, branches, secrets, layers: {order: [web, db]}]
        rules:
          no-print:
            why: Output goes through the logger
            paths: [src/**, "!src/cli/**"]
            for: {call: 'find_code(file, "print($$$)")'}
            forbid: changed("a/**", "!a/b/**")
            fix: log {call} instead
            good: {src/a.py: log.info(total)}
    """)
    guide = call(repo, "explain", "--format", "agents").stdout
    assert "### Files that match `src/**`, except `src/cli/**`" in guide and "`a/**`, except `a/b/**`" in guide
    assert "the logger. To pass: log <call> instead. Good: `src/a.py: log.info(total)`" in guide
    assert "`!" not in guide and "(...)" not in guide and "`manifest`" not in guide
    assert guide.index("no-print") < guide.index("lockfiles") and '{"order": ["web", "db"]}' in guide


@pytest.mark.parametrize(("count", "examples"), [(30, "all"), (70, "some")])
def test_packs_give_way_first_and_then_one_rule_at_a_time(repo, call, count, examples):
    rule = "  r{0}: {{why: Use helper {0}., paths: src/*, forbid: '\"old\" in file.text', fix: call it, good: {1}}}\n"
    rules = "".join(rule.format(n, "x" * 40) for n in range(count))
    repo.policy(f"use: [agent-guard, conventional-commits, github-actions]\nrules:\n{rules}")
    guide = call(repo, "explain", "--format", "agents").stdout
    assert 4500 < len(guide) <= 6000 and all(f"Use helper {n}. To pass: call it." in guide for n in range(count))
    assert {count: "all", 0: "none"}.get(guide.count("Good: "), "some") == examples
    assert "`agent-guard`" in guide


@pytest.mark.parametrize(("count", "ending"), [(60, "`rule-59`.\n"), (200, "`rule-199`.\n"), (900, "for one file.\n")])
def test_a_large_policy_is_cut_down(repo, call, count, ending):
    rule = "{why: %s, each: file, require: file.size > 1}" % ("Long. " * 20)
    repo.policy("rules:\n" + "".join(f"  rule-{n}: {rule}\n" for n in range(count)))
    guide = call(repo, "explain", "--format", "agents").stdout
    assert len(guide) <= 6000 and guide.endswith(ending)
