"""Works out whether a word names a rule, a document type, a path or a commit, and explains that."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.errors import GateError, closest, nearest
from socratic_gate.evidence.facts import Moment
from socratic_gate.evidence.git.history import resolve
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.check import open_run
from socratic_gate.gate.examples import examples_rule
from socratic_gate.gate.folders import as_described, with_folders
from socratic_gate.gate.layers import in_one_view, loaded_layers
from socratic_gate.gate.runs import Options
from socratic_gate.gate.subjects.selection import path_in
from socratic_gate.gate.weakening import weakened_rule
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.policy.sources import folders_in_worktree
from socratic_gate.report.formats import write_answer
from socratic_gate.report.lines import columns
from socratic_gate.tools.explain.briefing import briefing_of
from socratic_gate.tools.explain.explanations import (
    Explanation,
    explain_change,
    explain_path,
    explain_policy,
    explain_rule,
    explain_type,
    origin_of,
)
from socratic_gate.tools.explain.html import page
from socratic_gate.tools.explain.mermaid import diagram
from socratic_gate.tools.explain.text import explanation_lines


def configure(parser: ArgumentParser) -> None:
    about = "without it, the staged change; as html or agents, the whole policy"
    parser.add_argument("topic", nargs="?", metavar="RULE|TYPE|PATH|COMMIT", help=about)
    options.add_change(parser)
    options.add_policy(parser)
    options.add_format(parser, ("text", "json", "mermaid", "html", "agents"))


def run(arguments: Namespace) -> int:
    with Git() as git:
        mode = options.mode_of(arguments) if arguments.mode or arguments.range else None
        message, given = options.message_of(git, arguments), options.options_of(arguments)
        is_whole = arguments.topic is None and mode is None and message is None
        if arguments.format == "agents":
            if not is_whole:
                raise GateError("--format agents describes the whole policy", "give it no topic, change or message")
            sys.stdout.write(briefing_of(_working_rules(git, given)))
            return 0
        if arguments.format == "html" and is_whole:
            data = _explain_whole(git, given)
        else:
            data = explain(git, arguments.topic, mode, message, given)
    if arguments.format == "mermaid":
        sys.stdout.write(diagram(data))
    elif arguments.format == "html":
        sys.stdout.write(page(data))
    else:
        write_answer(arguments.format, data, explanation_lines(data, columns(sys.stdout)))
    return 0


def _find_rule(policy: Policy, name: str) -> Rule | None:
    """Also finds a rule that is switched off, and the built-in ones."""
    rules = (*policy.all_rules, weakened_rule(policy), examples_rule(policy))
    return next((rule for rule in rules if rule.id == name), None)


def _working_rules(git: Git, options: Options) -> Policy:
    """Those of the floors, and of the policies as their authors are editing them. A folder's may be broken."""
    objects = Objects(git)
    layers = with_folders(loaded_layers(options.sources(objects)), objects, lambda: folders_in_worktree(git), [])
    return in_one_view(map(as_described, layers))


def _explain_whole(git: Git, options: Options) -> Explanation:
    policy = _working_rules(git, options)
    return explain_policy(policy, os.path.basename(git.top), Moment(options.now, policy.settings.timezone).when.date())


def explain(
    git: Git, topic: str | None, mode: str | None, message: str | None, options: Options, start: str = "."
) -> Explanation:
    """With a `mode`, a rule is shown as evaluated on that change."""
    if topic is None or mode is not None:
        with open_run(git, mode or "staged", message, options) as opened:
            gate_run = opened.including_rules([topic or ""])
            only = _find_rule(gate_run.policy, topic) if topic else None
            if topic and only is None:
                known = [rule.id for rule in gate_run.policy.rules]
                raise GateError(f'there is no rule "{topic}"', nearest(topic, known))
            return explain_change(gate_run, only)
    policy = _working_rules(git, options) if git.has_worktree else None
    if policy and (rule := _find_rule(policy, topic)):
        return {**explain_rule(rule), **origin_of(policy, rule)}
    if policy and topic in policy.types:
        return explain_type(policy, policy.types[topic])
    on_disk = os.path.lexists(os.path.join(start, topic))
    span = None
    if ".." in topic and "../" not in topic:
        span = topic
    elif not on_disk and (oid := resolve(git, topic)):
        span = f"{oid}^..{oid}"
    if span:
        with open_run(git, span, None, options) as gate_run:
            return explain_change(gate_run)
    known = [*(rule.id for rule in policy.rules), *policy.types] if policy else []
    if not on_disk and "/" not in topic and ("." not in topic or closest(topic, known)):
        hint = nearest(topic, known)
        raise GateError(f'"{topic}" is no rule, file or commit', f"{hint}\nfor a file yet to be written, say ./{topic}")
    with open_run(git, "worktree", None, options) as gate_run:
        path = path_in(git, topic, start)
        return explain_path(gate_run.including([path]), path)
