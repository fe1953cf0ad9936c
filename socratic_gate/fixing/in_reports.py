"""Adding the edits that are offered to the fixes of a report."""

from __future__ import annotations

from collections.abc import Sequence

from socratic_gate.errors import as_gate_error
from socratic_gate.fixing.offers import Offer, candidates, offers
from socratic_gate.fixing.trials import Trials
from socratic_gate.gate.faults import Failure
from socratic_gate.gate.results import Finding, Fix, Report
from socratic_gate.gate.runs import Run

# Each choice costs a run of the whole policy, and nobody picks among choices for so many findings at once.
_MOST_FINDINGS_WITH_CHOICES = 25


def add_edits(run: Run, report: Report, failures: Sequence[Failure]) -> None:
    """`failures` are those of the run that made the report."""
    trials = Trials(run)
    reported = set(map(id, report.findings))
    by_finding: dict[int, list[Offer]] = {}
    try:
        proposals = candidates(list(trials.proposals(each for each in failures if id(each.finding) in reported)))
        if len(failures) > _MOST_FINDINGS_WITH_CHOICES:
            proposals = [each for each in proposals if each.safe]
        for offer in offers(trials, trials.judge({}), proposals) if proposals else ():
            by_finding.setdefault(id(offer.proposal.failure.finding), []).append(offer)
    except Exception as problem:
        # Edits are a help to the reader, and have no say in the verdict.
        report.notes.append(f"no edits are offered, as trying them failed: {as_gate_error(problem).message}")
        return
    report.findings = [_with_offers(each, by_finding.get(id(each), ())) for each in report.findings]


def _with_offers(finding: Finding, offered: Sequence[Offer]) -> Finding:
    """An edit goes with the fix that describes it, or else becomes a further one."""
    fixes, seen = list(finding.fixes), []
    for offer in offered:
        proposal, edits = offer.proposal, offer.edits
        if edits in seen or any(fix.safe for fix in fixes):
            continue
        seen.append(edits)
        rule = proposal.failure.rule
        number = proposal.fix
        if not number and proposal.safe and (rule.is_declared or rule.demand.value.fix):
            # The first fix is the check's or the author's own advice, which a safe edit carries out.
            number = 1
        if 0 < number <= len(fixes):
            fixes[number - 1] = fixes[number - 1]._replace(edits=edits, safe=proposal.safe, edit_label=proposal.label)
        else:
            fixes.append(
                Fix(len(fixes) + 1, proposal.label, edits=edits, safe=proposal.safe, edit_label=proposal.label)
            )
    return finding._replace(fixes=tuple(fixes))
