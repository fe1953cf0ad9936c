"""`status`, and what it shows: as text, as Markdown and as one page."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.options import ProgressBar
from socratic_gate.report.formats import write_answer
from socratic_gate.report.lines import Line, count_of
from socratic_gate.report.markup import escape, escape_markdown, whole_page
from socratic_gate.structs import NamedTuple
from socratic_gate.tools.status.debts import status
from socratic_gate.tools.status.rows import STATUS_VERSION, PackVersion, Row

_TITLE = "What is owed"


def configure(parser: ArgumentParser) -> None:
    about = "a repository, which may be bare, or a file of this command's JSON to merge (default: this repository)"
    parser.add_argument("paths", nargs="*", metavar="REPOSITORY", help=about)
    options.add_floors(parser, "count what is owed to the policy in this folder as well")
    options.add_now(parser)
    options.add_format(parser, ("text", "json", "markdown", "html"))
    parser.set_defaults(policy=None)


def run(arguments: Namespace) -> int:
    if arguments.repository and len(arguments.paths) > 1:
        raise GateError("--repository names one repository, and several are given")
    with ProgressBar() as progress:
        rows = status(arguments.paths or [options.project_root()], options.options_of(arguments), progress)
    if arguments.format in ("html", "markdown"):
        sys.stdout.write(_page(rows) if arguments.format == "html" else _markdown(rows))
    else:
        write_answer(arguments.format, {"version": STATUS_VERSION, "repositories": rows}, _lines(rows))
    return int(any("error" in row for row in rows))


class _StatusTable(NamedTuple):
    title: str
    heads: Sequence[str]
    rows: Sequence[Sequence[str]]
    # Whether the columns after the first hold counts.
    counts: bool = False


def _summary(rows: Sequence[Row]) -> str:
    debts = [sum(row["debts"].values()) for row in rows if "debts" in row]
    waivers = count_of(sum(len(row.get("waivers", ())) for row in rows), "waiver")
    unread = f"; {len(rows) - len(debts)} could not be read" if len(rows) > len(debts) else ""
    where = f"{sum(map(bool, debts))} of {count_of(len(rows), 'repository', 'repositories')}"
    return f"{count_of(sum(debts), 'failure')} in {where}; {waivers} in force{unread}"


def _debt(row: Row, rule: str) -> str:
    count, unknown = row["debts"].get(rule, 0), row.get("unknown", {}).get(rule, 0)
    if unknown:
        return f"{count:,} ({unknown:,} unknown)"
    return f"{count:,}" if count else ""


def _debts(row: Row, rules: Sequence[str]) -> list[str]:
    """The total, and then each rule's."""
    if "error" in row:
        return ["not read", *("?" for _ in rules)]
    return [f"{sum(row['debts'].values()):,}", *(_debt(row, rule) for rule in rules)]


def _version(pack: PackVersion) -> str:
    if not pack["url"]:
        return "shipped"
    return pack["commit"][:10] if pack["ref"] == pack["commit"] else f"{pack['ref']} ({pack['commit'][:10]})"


def _lines(rows: Sequence[Row]) -> list[Line]:
    lines: list[Line] = []
    for row in rows:
        lines.append([(row["path"], "bold")])
        if "error" in row:
            lines.append([("  could not be read: ", "bold red"), (row["error"], "")])
            continue
        for rule in sorted(row["debts"], key=lambda rule: -row["debts"][rule]):
            lines.append([("  owes:   ", "red"), (f"{rule}: {_debt(row, rule)}", "")])
        if not row["debts"]:
            lines.append([("  owes:   ", "green"), ("nothing", "")])
        for waiver in row["waivers"]:
            paths = f" for {', '.join(waiver['paths'])}" if waiver["paths"] else ""
            said = f"{waiver['rule']}{paths}, until {waiver['expires']}: {waiver['reason']}"
            lines.append([("  waiver: ", "yellow"), (said, "")])
        lines += [
            [("  pack:   ", "dim"), (f"{pack['name']} {_version(pack)}", "")] for pack in row["packs"] if pack["url"]
        ]
        lines += [[("  note:   ", "dim"), (note, "")] for note in row.get("notes", ())]
    return [*lines, [], [(_summary(rows), "bold")]]


def _tables(rows: Sequence[Row]) -> list[_StatusTable]:
    read = [row for row in rows if "error" not in row]
    totals = sum((Counter(row["debts"]) for row in read), Counter[str]())
    rules = sorted(totals, key=lambda rule: (-totals[rule], rule))
    debts = [[row["path"], *_debts(row, rules)] for row in rows]
    if len(rows) > 1:
        debts.append(["All", f"{totals.total():,}", *(f"{totals[rule]:,}" for rule in rules)])
    waivers = sorted(
        [each["expires"], row["path"], each["rule"], ", ".join(each["paths"]) or "all", each["reason"]]
        for row in read
        for each in row["waivers"]
    )
    packs = [[pack["name"], _version(pack), row["path"]] for row in read for pack in row["packs"] if pack["url"]]
    errors = [[row["path"], row["error"]] for row in rows if "error" in row]
    notes = [[row["path"], note] for row in read for note in row.get("notes", ())]
    tables = [
        _StatusTable("Failures", ["Repository", "Total", *rules], debts, counts=True),
        _StatusTable("Could not be read", ["Repository", "Cause"], errors),
        _StatusTable("Waivers", ["Until", "Repository", "Rule", "Files", "Reason"], waivers),
        _StatusTable("Shared packs", ["Pack", "Version", "Repository"], sorted(packs)),
        _StatusTable("Notes", ["Repository", "Note"], notes),
    ]
    return [table for table in tables if table.rows]


def _markdown(rows: Sequence[Row]) -> str:
    parts = [f"## {_TITLE}\n\n{_summary(rows)}.\n"]
    for table in _tables(rows):
        heads, *body = (" | ".join(map(escape_markdown, row)) for row in (table.heads, *table.rows))
        rule = " | ".join(["---", *("--:" if table.counts else "---" for _ in table.heads[1:])])
        parts += [f"\n### {table.title}\n\n", *(f"| {line} |\n" for line in (heads, rule, *body))]
    return "".join(parts)


def _page(rows: Sequence[Row]) -> str:
    body = [f'<p class="lead">{_summary(rows)}.</p>']
    for table in _tables(rows):
        body += [f"<h2>{table.title}</h2>", *_html_table(table)]
    return whole_page(_TITLE, body)


def _html_table(table: _StatusTable) -> Iterator[str]:
    def cell(text: str) -> str:
        kind = "" if text in ("", "0") else "fail" if text[0].isdecimal() else "unknown"
        return f'<td class="{kind}">{escape(text)}</td>' if table.counts and kind else f"<td>{escape(text)}</td>"

    heads = "".join(f'<th scope="col">{escape(head)}</th>' for head in table.heads)
    yield f'<div class="{"counts" if table.counts else "list"}"><table><thead><tr>{heads}</tr></thead><tbody>'
    for first, *rest in table.rows:
        yield f'<tr><th scope="row">{escape(first)}</th>{"".join(map(cell, rest))}</tr>'
    yield "</tbody></table></div>"
