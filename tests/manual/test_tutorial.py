"""A guide's commands, run in order in one shell, print what it shows."""

import re
import shutil

import pytest
from repos import ROOT, Repo

END = "--- end of step ---\n"


def steps(page):
    """Each command with its output. An `sh` block is one step that prints nothing."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    for language, block in re.findall(r"^```(sh|console)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "sh":
            yield block, ""
        else:
            for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                yield tuple(step.split("\n", 1))


def masked(output):
    return re.sub(r"\b[0-9a-f]{10}\b", "COMMIT", output)


@pytest.mark.skipif(not shutil.which("sh"), reason="the guides are written for a POSIX shell")
@pytest.mark.parametrize("page", ["tutorial.md", "sharing.md", "teams.md"])
def test_the_commands_print_what_is_shown(tmp_path, page):
    shown = list(steps(page))
    assert len(shown) > 3
    script = "exec 2>&1\n" + "".join(f"{command}\necho '{END.strip()}'\n" for command, _ in shown)
    printed = Repo(tmp_path).run("sh", "-c", script).stdout.split(END)[:-1]
    for (command, expected), output in zip(shown, printed, strict=True):
        assert masked(output) == masked(expected), command
