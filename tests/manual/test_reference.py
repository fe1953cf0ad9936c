import re
import runpy
import shlex
import shutil

import pytest
from repos import POLICY, ROOT

from socratic_gate.frontends.commands import COMMANDS, parser_for
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.sources import TextSource

GENERATOR = runpy.run_path(str(ROOT / "scripts/update_docs.py"))
PAGES = [
    *ROOT.glob("*.md"),
    *ROOT.glob("docs/**/*.md"),
    *ROOT.glob("examples/*/README.md"),
    ROOT / "benchmarks/README.md",
]


@pytest.mark.parametrize("name", GENERATOR["PAGES"])
def test_the_reference_is_current(name):
    page = (ROOT / "docs" / name).read_text(encoding="utf-8")
    assert "<!-- generated" in page and page == GENERATOR["updated"](page), "run scripts/update_docs.py"


@pytest.mark.parametrize(
    "name",
    [
        "policy",
        "expressions",
        "documents",
        "data",
        "changes",
        "adopting",
        "fixing",
        "code",
        "packs",
        "agents",
        "native-trees",
    ],
)
def test_the_examples_load(name):
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / f"docs/{name}.md").read_text(encoding="utf-8"), re.S)
    assert examples and all(load_policy(TextSource({"policy.yaml": text})).rules for text in examples)


def test_every_link_leads_somewhere_and_every_page_is_listed():
    linked = set()
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
            linked.add((page.parent / target).resolve())
    assert {page.resolve() for page in ROOT.glob("docs/**/*.md")} <= linked


def test_every_link_to_a_heading_finds_it(repo):
    repo.stage({page.relative_to(ROOT).as_posix(): page.read_bytes() for page in PAGES})
    repo.stage({POLICY: "use: [links]\nseverity: {links.target: off}"})
    report = repo.check()
    assert report["counts"]["pass"] > 20 and [each["message"] for each in report["findings"]] == []


def test_help_lists_every_command_with_the_everyday_ones_first(repo, call):
    shown = call(repo, "--help").stdout
    assert sorted(re.findall(r"(?m)^  (\S+) ", shown)) == sorted(COMMANDS)
    groups = re.findall(r"(?m)^(\S.*):\n  (\S+)", shown)
    assert groups[0] == ("Every day", "check")
    assert [first for _, first in groups[1:]] == ["init", "install", "mcp", "pack", "lint"]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_that_parses(name):
    parser = parser_for(name)
    assert f"socratic-gate {COMMANDS[name].example}" in parser.format_help()
    command, *words = shlex.split(COMMANDS[name].example.partition(" >")[0])
    assert command == name and parser.parse_args(words).run


def test_bash_completes_commands_options_and_choices(repo):
    def completed(line):
        words = shlex.join(line.split(" "))
        script = f'COMP_WORDS=({words}); COMP_CWORD={line.count(" ")}; _socratic_gate; echo "${{COMPREPLY[*]}}"'
        return repo.run("bash", "-c", completion + script).stdout.split()

    completion = repo.gate("completion", "bash").stdout
    assert completed("socratic-gate ch") == ["check"]
    assert completed("socratic-gate check --wo") == ["--worktree"]
    assert completed("socratic-gate check --format j") == ["json", "junit"]
    assert completed("socratic-gate hook pre-p") == ["pre-push"]


@pytest.mark.parametrize(
    ("shell", "then", "expected"),
    [
        ("fish", "complete -C 'socratic-gate check --wor'", "--worktree"),
        ("zsh", "print $_comps[socratic-gate]", "_socratic_gate"),
    ],
)
def test_other_shells_take_their_script(repo, tmp_path, shell, then, expected):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    script = repo.gate("completion", shell).stdout
    assert expected in repo.run(shell, "-c", script + then, env={"HOME": str(tmp_path)}).stdout
