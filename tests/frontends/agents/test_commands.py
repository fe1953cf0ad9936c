"""What rules can ask about a shell command."""

import json
import random

import pytest

from socratic_gate.evidence.tools import tools_in
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.syntax.shell.commands import simple_commands
from socratic_gate.syntax.shell.launchers import runs


def line_runs(line, wanted, shell="bash"):
    return any(runs(tool.argv, wanted.split()) for tool in tools_in(line, shell=shell))


LAUNCHED = [
    *("", "sudo ", "uv run ", "uv -q --project a run --with x --frozen -- ", "uvx --from x ", "uv tool run "),
    *("python3.12 -X dev -um ", "py -3 -m", "poetry run python -m ", "uv run coverage run --source a -m "),
    *("npx -y ", "npm exec -- ", "pnpm --filter a exec ", "yarn dlx ", "bundle exec ", "conda run -n a "),
    *("uv run timeout 5 env A=1 ", "npx cross-env A=1 ", "rustup run nightly "),
]


@pytest.mark.parametrize("launcher", LAUNCHED)
def test_a_program_is_found_whatever_launches_it(launcher):
    line = f"{launcher}lint -c x check a"
    assert line_runs(line, "lint check") and not line_runs(line, "lint a") and not line_runs(line, "check")
    assert tools_in(line)[-1].inner.argv == ["lint", "-c", "x", "check", "a"]


@pytest.mark.parametrize(
    ("line", "does", "does_not"),
    [
        ("gh -R a/b pr --repo=a/b create", "gh pr create", "gh create"),
        ("git -C push --no-pager log push", "git log", "git push"),
        ("uv run --with pytest ruff", "uv run", "pytest"),
        ("uv run --odd x pytest", "pytest", "uv x"),
        ("uv pip install x", "uv pip install", "pip install"),
        ("/usr/bin/pip3.12 -q install x", "pip install", "pip x"),
        ("python -m pre_commit run", "pre-commit run", "run"),
        ("python a.py -m pytest", "python3 a.py", "pytest"),
        ("cargo +nightly fmt", "cargo fmt", "fmt"),
        ("npx @scope/lint@2 check", "lint check", "scope"),
        ("npm i x", "npm install", "npm ci"),
        ("npm --prefix web add x", "npm install", "npm uninstall"),
        ("npm run i", "npm run i", "npm run install"),
        ("npm t", "npm run test", "npm start"),
        ("pnpm run deploy", "pnpm deploy", "pnpm run build"),
        ("yarn deploy", "yarn run deploy", "yarn run"),
        ("pnpm run install", "pnpm run", "pnpm install"),
        ("bash -e bin/deploy.sh prod", "deploy.sh prod", "prod"),
        ("sh -n deploy.sh", "sh", "deploy.sh"),
        ("sh -c 'echo /bin/rm'", "echo", "rm"),
        ("yarn --frozen-lockfile", "yarn install", "yarn add"),
        ("yarn --version", "yarn", "yarn install"),
        ("yarn jest", "jest", "yarn add"),
        ("yarn workspace web add zod", "yarn add", "yarn remove"),
        ("yarn workspace web exec jest", "jest", "yarn add"),
        ("yarn workspace add run jest", "jest", "yarn add"),
        ("yarn workspaces foreach -A add zod", "yarn add", "yarn remove"),
        ("pnpm -r --filter web add zod", "pnpm add", "pnpm web"),
        ("pnpm recursive install", "pnpm i", "pnpm add"),
        ("npm -w web i zod", "npm install", "npm web"),
        ("cargo -p web add serde", "cargo add", "cargo remove"),
        ("pnpm rm x", "pnpm rm", "rm"),
        ("uv run bash -c 'ls; git push'", "git push", "uv git"),
        ("npx -p x -c 'jest a'", "jest a", "x"),
        ("npx jest -c config", "jest", "config"),
        ("echo git push", "echo", "git"),
    ],
)
def test_what_a_line_runs(line, does, does_not):
    assert line_runs(line, does) and not line_runs(line, does_not)


def test_what_is_launched_is_unknown_if_an_option_may_take_a_value():
    with pytest.raises(Unknown, match="may launch x or pytest"):
        assert tools_in("uv run --odd x pytest")[0].inner
    with pytest.raises(Unknown, match="too many ways"):
        assert tools_in("npx " * 300)[0].inner
    assert tools_in("uv run --odd -- x pytest")[0].inner.name == "x"


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("here", ""),
        ("cd a && cd b/../c; here", "a/c"),
        ("cd a || exit; here", "a"),
        ("cd a && make 2>&1 | tail; here", "a"),
        ("(cd a; make); x=$(cd b); cd c && serve & here", ""),
        ("cd a; sh -c 'cd b; here'", "a/b"),
        ("sh -c 'cd b'; here", ""),
        ("cd a; echo `here`; cd b", "a"),
        ("cd a; cd b; cd -; pushd c; pushd d; popd; env -C e here", "a/c/e"),
        ("for x in 1; do cd a; make; cd ..; done; here", ""),
        ("cd $X; cd /top/a; here", "a"),
        ("cd ../other; here", "/other"),
        ("cd $X; cd a; here", None),
        ("cd a*; here", None),
        ("if x; then cd a; fi; here", None),
        ("x || cd a; here", None),
        ("popd; here", None),
        ("cd a | cat; { cd b; make; } 2>&1 | here", ""),
        ("x | cd a; here", None),
        ("eval 'cd a'; here", None),
        ("eval make; sudo -u x -Da env - A=1 timeout -k 1 5 here", "a"),
        ("Set-Location -Path a\\b; Push-Location c; Pop-Location; here", "a/b"),
        ("if ($x) { Set-Location a }; here", None),
    ],
)
def test_the_folder_follows_cd(line, folder):
    [tool] = [each for each in tools_in(line, "/top", shell="either") if each.name == "here"]
    if folder is None:
        with pytest.raises(Unknown, match="folder"):
            assert tool.cwd
    else:
        assert tool.cwd == folder


@pytest.mark.parametrize(
    ("line", "condition"),
    [
        ("uv run pytest", 'runs("tox", "pytest") and tool.name == "uv" and tool.inner.name == "pytest"'),
        ("k -n a get --ns=b -- -x", 'option(tool.argv, "-n", "--ns") == "b" and not has(option(tool.argv, "-x"))'),
        ("git commit -amx", 'option(tool.argv, "-m") == "x"'),
        ("go test -run x a", 'option(tool.argv, "-run") == "x" and operands(tool.argv, ["-run"]) == ["test", "a"]'),
        ("k -n a - -- -x", 'operands(tool.argv) == ["a", "-", "-x"]'),
        ("cd ../docs; ls", 'runs("cd") or (tool.cwd == "docs" and repo_path("../a/./b") == "a/b")'),
        ("cd ../docs; ls", 'len(tracked(repo_path("1.md"))) == (1 if runs("ls") else 0)'),
        ("ls", 'any(runs(c, "pip install") and c.cwd == "a" for c in shell_commands("cd a; pip3 install x"))'),
    ],
)
def test_in_a_rule(agent, line, condition):
    agent.repo.policy(f"rules:\n  r:\n    each: tool\n    require: {json.dumps(condition)}\n")
    assert agent.shell(line, cwd="src") is None


@pytest.mark.parametrize(
    ("each", "condition", "problem"),
    [
        ("tool", 'runs("git push -f")', "not a program and its first operands"),
        ("tool", "runs(tool)", "wrong arguments"),
        ("file", 'runs("git")', "unless it is given a command first"),
    ],
)
def test_a_mistake_in_runs_is_named(repo, each, condition, problem):
    repo.policy(f"rules:\n  r:\n    each: {each}\n    forbid: {condition}\n")
    assert problem in repo.gate("check", "--all").output


def test_the_guard_knows_which_files_a_command_means(agent, tmp_path):
    tests = dict.fromkeys(("tests/api.js", "src/b.test.js", ".github/hooks/a.json"), "")
    agent.repo.policy("use: [agent-guard]\n", tests)
    agent.repo.write({"tests/run.log": "", "tests/test_scratch.py": ""})
    for line in (
        *("cd tests && rm api.js", "git -C tests rm api.js", "rm tests/*.js", "rm -r t*", "rm tests/{a,api}.js"),
        *("rm -rf src", "rm -rf .", f"rm {agent.repo.path}/tests/api.js", "npx rimraf tests", "rm tests/$name"),
    ):
        assert "block[agent-guard.no-deleting-tests-by-shell]" in agent.shell(line), line
    for line in ("cd .socratic-gate; rm policy.yaml", "rm -r .github", "cd .github; echo > hooks/b.json"):
        assert "block[agent-guard.protected-files-by-shell]" in agent.shell(line), line
    assert "folder that the command runs in is not known" in agent.shell("cd $X; rm api.js")
    for line in (
        *("rm tests/run.log tests/test_scratch.py", f"rm -r {tmp_path}/tests /tests ../tests", "rm tests/*.log"),
        *("cd src; rm -rf tests a.py", "cd $X; ls >/dev/null", "rm 'a[' '' '!x' {} $X", "uv run --odd x pytest"),
    ):
        assert agent.shell(line) is None, line


@pytest.mark.parametrize(
    "line",
    [
        "Get-Date; git commit -n",
        "if (Test-Path a) { git commit -n } else { exit 1 }",
        "$out = & 'git' commit `\n  \"-n\" 2>&1 | Out-String",
        'Write-Host "a $(git commit -n) `" b"',
        "@'\nit's\n'@ | Out-Null; <# a #> git commit -n # b",
        "1..2 | ForEach-Object { git commit -n }",
        "foreach ($line in git commit -n) { $line }",
        "$a=@{ b = git commit -n }",
        "try { git commit -n } catch { }",
        "Invoke-Expression 'git commit -n'",
        "Start-Process git -ArgumentList 'commit', '-n' -Wait",
        "Get-Date && cmd /c git commit -n",
        "pwsh -NoProfile -Command '(Get-Date).Year; git commit -n'",
    ],
)
def test_the_command_is_found_in_powershell(line):
    for shell in ("powershell", "either"):
        assert ["git", "commit", "-n"] in [each.words for each in simple_commands(line, shell)]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("Remove-Item -Recurse -Fo a, b -ErrorAction Stop", "rm -r -f a b"),
        ("del -LiteralPath:A", "rm A"),
        ("Copy-Item -Destination b -Path a", "cp a b"),
        ("Set-Content a 'text' -Encoding utf8", "tee a"),
        ("'git commit' | out-file -FilePath a", "tee a"),
    ],
)
def test_a_cmdlet_is_also_listed_as_its_posix_program(line, words):
    assert simple_commands(line, "either")[-1].words == words.split()


def test_bash_that_cannot_be_parsed_is_not_taken_for_powershell():
    for line in ("f() { sed s/a$/b/ -H 'Content-Type: x'; }", "if a; then git commit -n; fi; Get-Item s/a$/b/ (a)"):
        assert simple_commands(line, "either")[-1].words is None


def test_any_powershell_is_read_or_unknown():
    chance = random.Random(6)
    pieces = [
        *"a \n'\"`(){}|&;<>$=#@,-:",
        "$(",
        "@'\n",
        '@"\n',
        "\n'@",
        '\n"@',
        "iex ",
        "del ",
        "cd ",
        "$env:a",
        "start ",
    ]
    for _ in range(4000):
        for command in simple_commands("".join(chance.choices(pieces, k=chance.randint(1, 9))), "powershell"):
            assert (command.words is None) == bool(command.problem)
    for line in ("a 'b", 'a "b', "(a", "a }", "(" * 3000):
        assert simple_commands(line, "powershell")[-1].words is None
