import sys
from pathlib import Path

import pytest

from socratic_gate.frontends.mcp.server import RateLimit

TREE = {"predicate": "type_prefix", "args": ["$type", "PLAN-"]}


def server_process(folder):
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == folder and (process / "cmdline").read_bytes().endswith(b"mcp\0"):
                return process
        except OSError:
            continue
    raise AssertionError("the server is not running")


def held(process):
    """Resident KiB, and open files."""
    return int((process / "status").read_text().split("VmRSS:")[1].split()[0]), len(list((process / "fd").iterdir()))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_thousand_calls_ten_at_once_get_their_own_answers_and_leave_nothing_behind(agent, project):
    def ten(round):
        waiting = []
        for n in range(10 * round, 10 * round + 10):
            if n % 10 < 4:
                status, verdict = ("proposed", "pass") if n % 2 else ("accepted", "block")
                content = f"---\nid: {n + 2}\nstatus: {status}\n---\n" + f"Line {n}.\n" * 3000
                waiting.append((agent.start("gate_check_write", path=f"adr/x{n}.md", content=content), verdict))
            elif n % 10 == 4:
                waiting.append((agent.start("gate_check"), "pass"))
            else:
                kind, truth = ("PLAN", "TRUE") if n % 2 else ("SPEC", "FALSE")
                waiting.append((agent.start("socratic_evaluate", tree=TREE, context={"type": f"{kind}-{n}"}), truth))
        for call, expected in waiting:
            answer = call.result(timeout=120).structured_content
            assert answer.get("verdict", answer.get("truth")) == expected

    process = server_process(project.path / "state")
    for round in range(25):
        ten(round)
    memory, files = held(process)
    for round in range(25, 100):
        ten(round)
    later_memory, later_files = held(process)
    # Keeping what was proposed in between would take 9 MiB more than the memos, which are full at about 4.
    assert later_memory - memory < 6 * 1024 and later_files == files


def test_each_tool_has_its_own_limit_and_trees_need_no_repository(serve, tmp_path):
    agent = serve(tmp_path, SOCRATIC_MCP_RATE_LIMIT="3", SOCRATIC_MCP_RATE_WINDOW="900")
    results = [call.result() for call in [agent.start("socratic_build", tree=TREE) for _ in range(8)]]
    waits = [each.structured_content["retry_after_s"] for each in results if each.is_error]
    assert len(waits) == 5 and all(0 < wait <= 900 for wait in waits)
    assert agent("socratic_evaluate", tree=TREE, context={"type": "PLAN-1"})["truth"] == "TRUE"
    assert "cannot open a git repository" in agent.refusal("gate_check")


def test_the_window_slides_and_a_refusal_does_not_count():
    limit = RateLimit(2, 60)
    assert [limit.admit("a", now) for now in (0, 20, 30, 59, 60, 61, 80)] == [None, None, 30, 1, None, 19, None]
    assert (RateLimit.from_environment({}).calls, RateLimit.from_environment({}).seconds) == (100, 60)


@pytest.mark.parametrize("setting", ["LIMIT=many", "LIMIT=0", "WINDOW=nan"])
def test_a_bad_limit_is_refused(repo, setting):
    name, value = f"SOCRATIC_MCP_RATE_{setting}".split("=")
    done = repo.gate_process("mcp", env={name: value})
    assert done.returncode == 2 and name in done.stderr and not done.stdout


def test_without_the_sdk_it_says_what_to_install(repo):
    hidden = "import sys; sys.modules['mcp'] = None; from socratic_gate.frontends.cli import run; run()"
    done = repo.run(sys.executable, "-P", "-c", hidden, "mcp")
    assert done.returncode == 2 and '"mcp" extra' in done.stderr and not done.stdout
