"""The commands that CI jobs and a package's scripts run, and whether each can fail them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.losses.levels import Strictness, members_of, of_options, place_of, split_command, words_of
from socratic_gate.structs import NamedTuple

_PROGRAMS = r"pytest|unittest|jest|vitest|mocha|playwright|tox|nox|eslint|ruff|flake8|pylint|mypy|pyright|tsc|clippy"
_PROGRAMS += r"|nextest|pre-commit|mvnw?|gradlew?|socratic-gate"
_CHECKING = r"(?i)(^|[\W_])(tests?|lint(er)?|(type|static)?checks?|vet|verify|cov(erage)?|audit|build|ci|e2e)($|[\W_])"
_CHORES = r"echo|printf|true|:|exit|set|cd|mkdir|rm|cp|mv|cat|ls|export|chmod|touch|git|curl|tar|if|fi|then|test|\[+"
_SET_UP = r"\b(install|add|sync|download|upload|publish|push|cache|setup|checkout|codecov|coveralls|npm ci)\b"
_FORGIVES = r"\|\|\s*(true|:|exit 0|echo|printf|/bin/true)(?!.*\bexit [1-9$])|;\s*(true|exit 0)\s*$|--exit-zero"
_NEVER = r"(?i)(\$\{\{\s*)?(false|0)(\s*&&.*|\s*\}\})?|.*&&\s*false(\s*\}\})?"
_ALWAYS = r"(?i)(\$\{\{\s*)?true(\s*\}\})?"
_AUTOMATIC = {"push", "pull_request", "pull_request_target", "merge_group", "workflow_call", "workflow_run"}


class Leniency(NamedTuple):
    """Why a command cannot fail its job."""

    words: str
    at: Excerpt


class JobCommand(NamedTuple):
    job: str
    text: str
    # The word that makes it a check, such as `pytest` or `lint`. Empty for any other command.
    check: str
    at: Excerpt
    options: list[Strictness]
    leniency: Leniency | None


JobsReader = Callable[[dict[str, object], Excerpt], Iterator[JobCommand]]


def reader_of(path: str) -> JobsReader | None:
    if re.search(r"(^|/)\.github/(workflows/[^/]+|actions/.+/action)\.ya?ml$", path):
        return _of_github
    if re.search(r"\.gitlab-ci\.ya?ml$|(^|/)\.gitlab/ci/.+\.ya?ml$", path):
        return _of_gitlab
    return _of_package if path.rpartition("/")[2] == "package.json" else None


def _leniency(holder: object, patterns: dict[str, str], at: Excerpt) -> Leniency | None:
    for key, pattern in patterns.items():
        if re.fullmatch(pattern, written := str(members_of(holder).get(key))):
            return Leniency(
                f"`{key}`" if written[0] == "{" else f"`{key}: {written.lower()}`", place_of(holder, key, at)
            )
    return None


def _of_github(workflow: dict[str, object], at: Excerpt) -> Iterator[JobCommand]:
    events, lenient = workflow.get("on"), {"continue-on-error": _ALWAYS, "if": _NEVER}
    is_started = events is None or _AUTOMATIC.intersection(members_of(events) or words_of(events, at))
    idle = None if is_started else Leniency("a workflow that no change starts", place_of(workflow, "on", at))
    for name, job in (members_of(workflow.get("jobs")) or {"runs": workflow.get("runs")}).items():
        steps = members_of(job).get("steps")
        for step in map(members_of, steps if isinstance(steps, list) else [job]):
            leniency = _leniency(step, lenient, at) or _leniency(job, lenient, at) or idle
            yield from _of_script(name, step.get("run"), at, leniency)
            if isinstance(action := step.get("uses"), Excerpt) and not re.search(_SET_UP, action):
                text = action.partition("@")[0]
                yield JobCommand(name, text, _check_in([text]), action, [], leniency)


def _of_gitlab(pipeline: dict[str, object], at: Excerpt) -> Iterator[JobCommand]:
    lenient = {"allow_failure": f"{_ALWAYS}|.*exit_codes.*", "when": "manual|never"}
    used = {word for job in pipeline.values() for word in words_of(members_of(job).get("extends"), at)}
    for name, job in ((name, members_of(job)) for name, job in pipeline.items()):
        rules = job.get("rules")
        by_rule = [_leniency(each, lenient, at) for each in rules] if isinstance(rules, list) and rules else [None]
        leniency = _leniency(job, lenient, at) or (by_rule[-1] if all(by_rule) else None)
        if name.startswith(".") and name not in used and isinstance(name, Excerpt):
            leniency = leniency or Leniency("a job that is hidden", name)
        parents = [members_of(pipeline.get(each)) for each in words_of(job.get("extends"), at)]
        script = next((each["script"] for each in (job, *reversed(parents)) if "script" in each), None)
        yield from _of_script(name, script, at, leniency)


def _of_package(package: dict[str, object], at: Excerpt) -> Iterator[JobCommand]:
    for name, script in members_of(package.get("scripts")).items():
        is_for_people = re.search(r"watch|fix|debug|update|dev|build", name)
        if re.search(_CHECKING, name) and not is_for_people and isinstance(script, Excerpt):
            yield from _of_script(name, script, at, None)


def _is_chore(words: list[str]) -> bool:
    """By its first words. An option such as `--no-cache` sets nothing up, nor does what a check is run on."""
    is_module = words[0].startswith("python") and words[1:2] == ["-m"]
    naming: list[str] = []
    for word in words[2:5] if is_module else words[:3]:
        if _check_in(naming) and (word.startswith("-") or "/" in word):
            break
        if not word.startswith("-"):
            naming.append(word)
    return bool(re.fullmatch(_CHORES, words[0]) or re.search(_SET_UP, " ".join(naming)))


def _check_in(words: list[str]) -> str:
    operands = [word for word in words if not word.startswith("-") and "=" not in word]
    programs = (word for word in operands if re.fullmatch(_PROGRAMS, word.rpartition("/")[2]))
    return next(programs, None) or next((word for word in operands[:4] if re.search(_CHECKING, word)), "")


def _of_script(job: str, script: object, at: Excerpt, leniency: Leniency | None) -> Iterator[JobCommand]:
    """The script is text, or a list of texts."""
    parts = words_of(script, at, r"(?s).+")
    lines = [line for part in parts for line in words_of(part, part, r"(?m)^[ \t]*[^#\s](?:\\\n|.)*")]
    passes_status_on = any(re.search(r"\bexit +[\"$1-9]", line) for line in lines)
    for line in lines:
        plain = re.sub(r"\$\{\{.*?\}\}|\\\n", " ", line).strip()
        if re.fullmatch(r"exit( 0)?", line) or (re.match(r"set \+e\b", plain) and not passes_status_on):
            # Even so, the last command of a script gives it its status.
            is_last_counted = plain.startswith("set") and not re.match(r"\s*(echo|exit|true)\b", lines[-1])
            leniency = leniency or (None if is_last_counted and len(lines) == 2 else Leniency(f"`{plain}`", line))
        elif re.match(r"set -\w*e", plain) and leniency and leniency.at in lines:
            leniency = None
        forgiven = re.search(_FORGIVES, plain)
        own = leniency or (forgiven and Leniency(f"`{forgiven[0].strip()}`", line))
        for command in re.split(r"&&|\|\||[;|]", plain):
            words = split_command(command)
            if words and not _is_chore(words):
                check = _check_in(words)
                options = list(of_options(check, words[words.index(check) + 1 :], line)) if check else []
                yield JobCommand(job, " ".join(command.split()), check.rpartition("/")[2], line, options, own)
