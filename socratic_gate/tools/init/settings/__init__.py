"""The rules that a team has written down for other tools. They are read as data, and never run."""

from __future__ import annotations

from collections.abc import Callable

from socratic_gate.report.lines import count_of, first_three
from socratic_gate.tools.init.draft import DraftPolicy
from socratic_gate.tools.init.packs import default_of, shipped
from socratic_gate.tools.init.settings.changelogs import carry_changesets, carry_towncrier
from socratic_gate.tools.init.settings.commitlint import carry_commitlint
from socratic_gate.tools.init.settings.gitlint import carry_gitlint
from socratic_gate.tools.init.settings.workspaces import find_workspaces
from socratic_gate.tools.init.survey import Survey, Unreadable, texts

# The packs whose `paths` are files that the team writes.
_ABOUT_OWN_FILES = ("changelog", "links")


def carry_over(survey: Survey, draft: DraftPolicy) -> None:
    workspaces = find_workspaces(survey, draft.not_carried_over)
    for source, _, members in workspaces:
        draft.carried_over.append(f"{source}: a workspace of {count_of(len(members), 'package')}")
    if not workspaces:
        draft.not_found.append("workspaces")
    tools: dict[str, Callable[[], bool]] = {
        "commitlint": lambda: carry_commitlint(survey, workspaces, draft),
        "gitlint": lambda: carry_gitlint(survey, draft),
        "towncrier": lambda: carry_towncrier(survey, draft),
        "changesets": lambda: carry_changesets(survey, workspaces, draft),
    }
    for tool, carry in tools.items():
        try:
            if not carry():
                draft.not_found.append(f"{tool} settings")
        except Unreadable as problem:
            draft.not_carried_over.append(str(problem))
    draft.not_carried_over = list(dict.fromkeys(draft.not_carried_over))


def spare_borrowed_files(survey: Survey, draft: DraftPolicy) -> None:
    """Nobody can act on a finding in a file that is generated or vendored."""
    if not survey.borrowed:
        draft.not_found.append("generated or vendored paths")
        return
    # Globs that start with `!` are dropped: negating them again would add files to the pack's paths.
    taken_out = [f"!{glob}" for glob in survey.borrowed if not glob.startswith("!")]
    for pack, _, settings in draft.uses:
        if "exclude" in shipped(pack).data:
            settings["exclude"] = [*default_of(pack, "exclude"), *survey.borrowed]
        elif pack in _ABOUT_OWN_FILES:
            settings["paths"] = [*(texts(settings.get("paths")) or default_of(pack, "paths")), *taken_out]
    if survey.marked:
        draft.carried_over.append(".gitattributes: the paths marked as generated or vendored are left alone")
    if survey.vendored:
        draft.carried_over.append(f"vendored folders are left alone: {first_three(survey.vendored)}")
