"""Programs such as `uv run` and `npx`, and whether a command runs a given program through any of them.

Unlike a wrapper, a launcher is one command with what it launches, so that a rule can ask for the launcher.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from socratic_gate.errors import TextError
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.shell.arguments import is_option
from socratic_gate.syntax.shell.wrappers import SHELLS, Inner, inner_command, program_name

_MOST_READINGS = 200


class _Options(NamedTuple):
    """An option that is in neither list may take a value or not, and both readings are tried."""

    valued: str = ""
    flags: str = ""


_UV = _Options(
    "--with -w --with-editable --with-requirements --from --python -p --project --directory --package --extra "
    "--group --only-group --no-group --env-file --index --default-index --index-url -i --cache-dir --config-file",
    "--frozen --locked --no-sync --isolated --active --offline --no-project --all-extras --all-groups "
    "--all-packages --dev --no-dev --no-cache --refresh --exact --script -m --module -q --quiet -v --verbose",
)
_NPM = _Options(
    "--package -p --workspace -w --prefix --registry --cache --loglevel",
    "-y --yes --no --no-install --offline --prefer-offline --workspaces -g --global -s --silent -q --quiet",
)
_PNPM = _Options("--filter -F --dir -C --package", "-r --recursive -w --workspace-root --parallel -s --silent")
_CONDA = _Options("-n --name -p --prefix --cwd", "--no-capture-output --live-stream")
_OPTIONS = {
    "git": _Options(
        "-c -C --git-dir --work-tree --namespace --config-env --attr-source",
        "-p --paginate -P --no-pager --bare --no-optional-locks --no-replace-objects --literal-pathspecs",
    ),
    "uv": _UV,
    "uvx": _UV,
    "npm": _NPM,
    "npx": _NPM,
    "pnpm": _PNPM,
    "pip": _Options("--python --proxy --log --cache-dir", "-q --quiet -v --verbose --isolated --no-cache-dir"),
    "yarn": _Options("--cwd -p --package", "-s --silent -q --quiet"),
    "bunx": _Options("-p --package", "--bun"),
    "pipx": _Options("--spec --python", "--no-cache -q --quiet"),
    "poetry": _Options("-C --directory -P --project", "-q --quiet -v -n --no-interaction"),
    "coverage": _Options("--source --include --omit --rcfile --data-file", "-m -a --append -p --branch"),
    **dict.fromkeys(("sh", "bash", "zsh"), _Options("-o -O", "-e -u -x -v -l -eu -ex -eux")),
    "conda": _CONDA,
    "mamba": _CONDA,
    "micromamba": _CONDA,
}
# The operands that stand between each launcher and its command. `*` is any one.
_LAUNCHES = {
    **dict.fromkeys(("uvx", "npx", "pnpx", "bunx", "corepack"), ("",)),
    **dict.fromkeys(("pipx", "poetry", "pdm", "pipenv", "hatch", "rye", "pixi", "coverage"), ("run",)),
    **dict.fromkeys(("conda", "mamba", "micromamba"), ("run",)),
    **dict.fromkeys(("bundle", "composer", "asdf", "rbenv", "pyenv"), ("exec",)),
    "uv": ("run", "tool run"),
    "npm": ("exec", "x"),
    "pnpm": ("exec", "dlx"),
    "yarn": ("exec", "dlx"),
    "bun": ("x",),
    "go": ("tool",),
    "dotnet": ("tool run",),
    "rustup": ("run *",),
    "direnv": ("exec *",),
}
# After these comes a script of the package's, or else an installed program. Only the package knows which.
_MAY_LAUNCH = {"yarn": ("", "run"), "pnpm": ("",), "bun": ("", "run"), "go": ("run",)}
# These only say where the program's next subcommand applies.
_SCOPES = {"yarn": ("workspace *", "workspaces foreach", "global"), "pnpm": ("recursive", "multi", "m")}
# The package managers' own commands that have the name of a common program.
_OWN_COMMANDS = ("rm", "unlink", "install", "link", "ln", "ls", "env", "patch", "test")
# Each subcommand, and then its other names.
_ALIASES = {
    "npm": ("install i add in", "uninstall remove rm r un unlink", "update up upgrade", "run run-script", "test t"),
    "pnpm": ("install i", "remove rm uninstall un", "update up upgrade", "run run-script", "test t"),
    "bun": ("install i", "add a", "remove rm"),
    "cargo": ("build b", "check c", "test t", "run r", "remove rm"),
    "composer": ("install i", "require r", "update u upgrade", "remove rm uninstall"),
    "conda": ("remove uninstall", "update upgrade"),
}
_SHORT_FOR = {(name, word): row.split()[0] for name, rows in _ALIASES.items() for row in rows for word in row.split()}
# The scripts that each runs with `run` or without.
_ANY_SCRIPT = r"(?!(run|install|i|add|remove|rm|update|up|upgrade|publish|pack|link|exec|dlx|x|audit|init)$).+"
_SCRIPTS = {"npm": "test|start|stop|restart", **dict.fromkeys(("pnpm", "yarn", "bun"), _ANY_SCRIPT)}
_RUN_A_FILE = {*SHELLS, "source", "."}


def plain_name(word: str) -> str:
    """One name for `pip3.12` and `pip`, for `ruff@0.5` and `ruff`, and for a module and its script."""
    name = re.sub(r"(?s)(?<=.)(?:@|[=<>~]=|\[).*|\.(?:exe|cmd|bat|__main__)$", "", program_name(word).lower())
    name = re.sub(r"^(pip|python)[\d.]+$", r"\1", name)
    return "python" if name == "py" else name.replace("_", "-")


def invocation(text: str) -> list[str]:
    """The words of what `runs` is to look for."""
    words = text.split()
    if not words or any(map(is_option, words)):
        hint = 'ask about an option apart, as in runs("git push") and "-f" in options(tool.argv)'
        raise TextError(f'"{text[:60]}" is not a program and its first operands', hint=hint)
    return words


def runs(argv: Sequence[str], wanted: Sequence[str]) -> bool:
    """Whether some reading of the command, or of one that it launches, starts in this way."""
    name, ways = plain_name(wanted[0]), [wanted[1:]]
    script = wanted[2:] if "run" in wanted[1:2] else wanted[1:]
    if script and name in _SCRIPTS and re.fullmatch(_SCRIPTS[name], script[0]):
        ways = [script, ["run", *script]]
    readings = _readings(argv, with_guesses=True)
    return any(plain_name(each[0]) == name and _after(each, way) for each in readings for way in ways)


def innermost(argv: Sequence[str]) -> list[Sequence[str]]:
    """What is launched in the end. There are several answers if an option may take a value or not."""
    return [each for each in _readings(argv) if not any(_launched(each, is_outermost=each is argv))]


def _readings(argv: Sequence[str], with_guesses: bool = False) -> list[Sequence[str]]:
    """The command, and each that it launches. Guesses are those that may as well be a script's name."""
    found = [argv] if argv else []
    for each in found:
        for inner in _launched(each, each is argv, with_guesses):
            if inner and inner not in found:
                found.append(inner)
            if len(found) > _MOST_READINGS:
                raise TextError("it can be read in too many ways")
    return found


def _launched(argv: Sequence[str], is_outermost: bool, with_guesses: bool = False) -> Iterator[Sequence[str]]:
    name = plain_name(argv[0])
    # What an outermost wrapper runs is a command of its own.
    if not is_outermost and (wrapped := inner_command(argv, None)):
        yield wrapped.words
    elif name == "cross-env":
        yield ["env", *argv[1:]]
    elif name == "yarn" and _is_bare_install(argv):
        yield [argv[0], "install", *argv[1:]]
    elif name == "python":
        yield _module_of(argv)
    elif name == "cargo" and argv[1:] and argv[1].startswith("+"):
        yield [argv[0], *argv[2:]]
    if with_guesses and name in _RUN_A_FILE:
        # With `-c` the operand is no file, and with `-n` it is only read.
        starts = _next_operands(argv, [1])
        yield from (argv[at:] for at in starts if not any(re.match("-[a-z]*[cn]", word) for word in argv[1:at]))
    for way in _SCOPES.get(name, ()):
        yield from ([argv[0], *argv[at:]] for at in _after(argv, way.split()))
    guesses = _MAY_LAUNCH.get(name, ()) if with_guesses else ()
    for way in (*_LAUNCHES.get(name, ()), *guesses):
        for at in _next_operands(argv, _after(argv, way.split())):
            if way or not guesses or argv[at] not in _OWN_COMMANDS:
                yield argv[at:]


def _is_bare_install(argv: Sequence[str]) -> bool:
    return all(map(is_option, argv[1:])) and not {"-v", "--version", "-h", "--help"}.intersection(argv)


def _module_of(argv: Sequence[str]) -> Sequence[str]:
    at = 1
    while at < len(argv) and is_option(argv[at]):
        if found := re.fullmatch("(?s)-[bBdEiIOPqsSuvx]*([cmWX])(.*)", argv[at]):
            if found[1] in "cm":
                return [*filter(None, [found[2]]), *argv[at + 1 :]] if found[1] == "m" else ()
            at += not found[2]
        at += 1
    return ()


def _after(argv: Sequence[str], operands: Sequence[str]) -> list[int]:
    """Each place at which these first operands may end."""
    name, ends = plain_name(argv[0]), [1]
    for count, wanted in enumerate(operands):
        aliases = {} if count else _SHORT_FOR
        whole, found = aliases.get((name, wanted), wanted), _next_operands(argv, ends)
        ends = [at + 1 for at in found if whole in ("*", aliases.get((name, argv[at]), argv[at]))]
    return ends


def _next_operands(argv: Sequence[str], starts: Sequence[int]) -> list[int]:
    """Where the next operand may be, from any of these places."""
    valued, flags = map(str.split, _OPTIONS.get(plain_name(argv[0]), _Options()))
    reached, found = set(starts), []
    for at in range(min(starts, default=len(argv)), len(argv)):
        word = argv[at]
        if at not in reached:
            continue
        if not is_option(word):
            found.append(at)
        elif word in valued:
            reached.add(at + 2)
        else:
            reached.add(at + 1)
            is_whole = word == "--" or word in flags or "=" in word or word[:2] in valued
            if not is_whole and not "".join(argv[at + 1 : at + 2]).startswith("-"):
                reached.add(at + 2)
    return found


def script_launched(argv: Sequence[str], stdin: str | None) -> Inner | None:
    """A script that a launcher has a shell run, as in `uv run sh -c SCRIPT` or `npx -c SCRIPT`."""
    for each in _readings(argv):
        if (inner := inner_command(each, stdin)) and inner.script is not None:
            return inner
        if plain_name(each[0]) in ("npx", "npm"):
            calls = (n for n in range(1, len(each) - 1) if each[n] in ("-c", "--call"))
            if (at := next(calls, None)) and not any(_launched(each[:at], is_outermost=True)):
                return Inner(script=each[at + 1])
    return None


def subcommand(argv: Sequence[str]) -> str:
    found = _next_operands(argv, [1]) if argv else []
    return argv[found[0]] if found else ""
