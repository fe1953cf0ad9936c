"""The number of git processes does not grow with the number of commits."""

import pytest
from forge import ZERO
from scenes import RECORDS, record

POLICY = f"""{RECORDS}
rules:
  subject: {{why: x, require: len(commit.subject) < 50}}
  locked: {{why: x, forbid: 'changed("locked/**")'}}
  text: {{why: x, each: file, forbid: 'matches(file.text, "TODO")'}}
"""


@pytest.mark.parametrize("gate", ["range", "pre-receive"])
def test_ten_times_the_commits_start_no_more_processes(repo, call, tmp_path, gate):
    base = repo.policy(POLICY)
    stream = ""
    for n in range(1, 301):
        stream += "commit refs/heads/work\ncommitter A <a@example.com> 1 +0000\ndata 4\nAdd\n"
        stream += f"from {base}\n" * (n == 1) + f"M 644 inline adr/{n}.md\ndata <<END\n{record(n)}END\n\n"
    repo.git("fast-import", stdin=stream)
    counts = []
    for tip in repo.git("rev-parse", "work~270", "work").split():
        trace = tmp_path / tip
        argv = ["check", "--range", f"main..{tip}"] if gate == "range" else ["hook", gate]
        done = call(repo, *argv, env={"GIT_TRACE": str(trace)}, stdin=f"{ZERO} {tip} refs/heads/new\n")
        assert done.returncode == 0, done.output
        counts.append(trace.read_text().count("built-in: git"))
    assert all(0 < count <= 18 for count in counts), counts
