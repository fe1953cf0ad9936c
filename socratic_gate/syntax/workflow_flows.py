"""Where a value in a GitHub workflow comes from, through `env`, outputs and matrices."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from socratic_gate.structs import NamedTuple, lazy
from socratic_gate.syntax.workflow_expressions import references

_STATEMENT = r"""(?:\$\{\{(?s:.*?)\}\}|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+'|\\\n|(?!&&|\|\|)[^;\n])++"""
# NAME=, NAME<<END, or the older command or JavaScript call that sets a name.
_SETTING = (
    r"(?<![\w$-])([A-Za-z_][\w-]*+)(?:=(?!=)|<<[^\w\n]{0,3}(\w++))"
    r"""|(?:::set-output name=|\.(?:setOutput|exportVariable)\(\s*['"`])([\w-]++)['"`:]"""
)
_VARIABLE = r"(?:\$env:|\$\{?|process\.env\.)([A-Za-z_]\w*)|context\.payload((?:\.\w+)+)"
# A command, a call, a comparison or a substitution, any of which may leave nothing of the text.
_WORKED_OUT = r"[\w$]\(|`|\$\{\w+/|[=!]=="
_WRITES = {"env": r"GITHUB_ENV|\.exportVariable", "outputs": r"GITHUB_OUTPUT|::set-output|\.setOutput"}


class Provenance(NamedTuple):
    context: str
    # False if a script has worked on it, so that it cannot be told how much of the text is left.
    is_copied: bool = True


class _Use(NamedTuple):
    source: Provenance
    job: str
    # How many of the job's steps have run. If it is in a step's script, that step's `env` applies as well.
    done: int
    is_in_script: bool = False


def _under(value: object, keys: Sequence[str]) -> Iterator[object]:
    """What these keys lead to, in any letter case. A list gives its items, and text stands for all its parts."""
    if isinstance(value, list):
        for item in value:
            yield from _under(item, keys)
    elif isinstance(value, dict) and keys:
        for key in value:
            yield from _under(value[key], keys[1:]) if keys[0].lower() in ("*", key.lower()) else ()
    elif value is not None:
        yield value


def _pasted_under(value: object, keys: Sequence[str]) -> Iterator[Provenance]:
    if isinstance(value, str):
        # The keys that are left lead into what is pasted, as after `fromJSON`.
        paths = (each.path for each in references(value))
        yield from (
            Provenance(".".join([path, *keys]) if path.lower().startswith("github") else path) for path in paths
        )
    elif isinstance(value, list | dict):
        inner = value if isinstance(value, list) else _under(value, keys[:1] or ["*"])
        for item in inner:
            yield from _pasted_under(item, keys if isinstance(value, list) else keys[1:])


def _settings_in(script: str) -> dict[str, list[Provenance]]:
    """What goes into each name that a script sets, be it a variable of its own or one that it passes on."""
    settings: dict[str, list[Provenance]] = {}
    name, end = "", None
    for statement in re.findall(_STATEMENT, re.sub(r"(?m)^[ \t]*#.*", "", script)):
        if end is not None and end in re.findall(r"\w+", statement):
            end = None
            continue
        if end is None:
            if not (found := re.search(_SETTING, statement)):
                continue
            name, end, statement = (found[1] or found[3]), found[2], statement[found.end() :]
        own = re.sub(r"(?s)\$\{\{.*?\}\}", "", statement)
        used = re.findall(_VARIABLE, own)
        sources = [Provenance(each.path) for each in references(statement)] if own != statement else []
        for variable, field in used:
            # The runner sets GITHUB_HEAD_REF and its like.
            given = f"github.{variable[7:].lower()}" if variable.startswith("GITHUB_") else f"env.{variable}"
            sources += [Provenance(f"github.event{field}")] if field else settings.get(variable, [Provenance(given)])
        if re.search(_WORKED_OUT, own):
            sources = [Provenance(each.context, False) for each in sources]
        # It may be set in only one arm of an `if`, so the earlier values stay unless it is made from them.
        earlier = [] if (name, "") in used else settings.get(name, [])
        settings[name] = list(dict.fromkeys([*earlier, *sources]))
    return settings


class Workflow:
    """A workflow, or an action, whose `runs` is then its one job."""

    def __init__(self, top: object) -> None:
        self.top = top
        self.jobs = {
            name.lower(): jobs[name] for jobs in _under(top, ["jobs"]) if isinstance(jobs, dict) for name in jobs
        }
        self.jobs[""] = next(_under(top, ["runs"]), None)
        self.steps = {
            name: [each for step in _under(job, ["steps"]) for each in (step, *_under(step, ["parallel"]))]
            for name, job in self.jobs.items()
        }

    @lazy
    def _writes(self) -> dict[tuple[str, str, str], list[_Use]]:
        """By job, `env` or `outputs`, and name: what the scripts put there. The name `*` has all."""
        found: dict[tuple[str, str, str], list[_Use]] = defaultdict(list)
        for job, steps in self.steps.items():
            for n, step in enumerate(steps):
                for where, name, sources in _passed_on_by(step):
                    for key in (name.lower(), "*"):
                        found[job, where, key] += [_Use(each, job, n, True) for each in sources]
        return found

    def sources(self, context: str, is_step: Callable[[object], bool]) -> list[Provenance]:
        """The context in a step's script, and all that it may have its text from. Empty if there is no such step."""
        places = ((job, n) for job, steps in self.steps.items() for n, each in enumerate(steps) if is_step(each))
        uses = [_Use(Provenance(context), job, n, True) for job, n in places]
        seen = set(uses)
        for use in uses:
            for earlier in self._one_step_back(use):
                is_copied = use.source.is_copied and earlier.source.is_copied
                if (earlier := earlier._replace(source=Provenance(earlier.source.context, is_copied))) not in seen:
                    seen.add(earlier)
                    uses.append(earlier)
        return list(dict.fromkeys(use.source for use in uses))

    def _one_step_back(self, use: _Use) -> Iterator[_Use]:
        context, *keys = use.source.context.split(".")
        job, steps = self.jobs[use.job], self.steps[use.job]
        name, part, output = [*keys, "*", "*", "*"][:3]
        match context.lower():
            case "env":
                step = steps[use.done] if use.is_in_script else None
                for holder, done in ((step, use.done), (job, 0), (self.top, 0)):
                    yield from (_Use(each, use.job, done) for each in _pasted_under(holder, ["env", *keys]))
                    # The nearest setting hides the others.
                    if name != "*" and list(_under(holder, ["env", name])):
                        break
                if name == "*" or not list(_under(step, ["env", name])):
                    yield from self._written(use, "env", name)
            case "steps" if part.lower() in ("outputs", "*"):
                written = self._written(use, "outputs", output)
                yield from (each for each in written if name == "*" or _has_id(steps[each.done], name))
            case "needs" if part.lower() in ("outputs", "*"):
                for other in (each for each in self.jobs if each != use.job and name.lower() in ("*", each)):
                    pasted = _pasted_under(self.jobs[other], ["outputs", *keys[2:]])
                    yield from (_Use(each, other, len(self.steps[other])) for each in pasted)
            case "matrix":
                for above in (["strategy", "matrix"], ["strategy", "matrix", "include"]):
                    for matrix in _under(job, above):
                        yield from (_Use(each, use.job, 0) for each in _pasted_under(matrix, keys))

    def _written(self, use: _Use, where: str, name: str) -> Iterator[_Use]:
        """What the earlier steps' scripts put under a name, in `env` or in their `outputs`."""
        return (each for each in self._writes.get((use.job, where, name.lower()), ()) if each.done < use.done)


def _passed_on_by(step: object) -> Iterator[tuple[str, str, list[Provenance]]]:
    for script in map(str, (*_under(step, ["run"]), *_under(step, ["with", "script"]))):
        for where in (where for where, pattern in _WRITES.items() if re.search(pattern, script)):
            yield from ((where, name, sources) for name, sources in _settings_in(script).items())


def _has_id(step: object, id: str) -> bool:
    return any(str(each).lower() == id.lower() for each in _under(step, ["id"]))
