"""JUnit XML: one test case for each finding, and one for all that passed."""

from __future__ import annotations

from typing import TextIO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from socratic_gate.gate.results import Report
from socratic_gate.outgoing import visible
from socratic_gate.report.common import details, location


def write(report: Report, stream: TextIO, verbose: bool) -> None:
    findings = [finding for finding in report.findings if verbose or finding.severity != "log"]
    failures = sum(finding.blocking for finding in findings)
    totals = {"tests": len(findings) + 1, "failures": failures, "errors": 0, "skipped": len(findings) - failures}
    attributes = {"name": "socratic-gate", **{name: str(count) for name, count in totals.items()}}
    root = Element("testsuites", attributes)
    suite = SubElement(root, "testsuite", attributes)
    passed = SubElement(suite, "testcase", classname="socratic-gate", name="checks that passed")
    SubElement(passed, "system-out").text = "\n".join([f"{report.counts['pass']} passed", *map(visible, report.notes)])
    for finding in findings:
        case = SubElement(suite, "testcase", classname=visible(finding.rule), name=visible(location(finding)))
        if finding.path:
            case.set("file", visible(finding.path))
        outcome = SubElement(case, "failure" if finding.blocking else "skipped", message=visible(finding.message))
        if finding.blocking:
            outcome.set("type", finding.outcome)
        outcome.text = details(finding)
    indent(root)
    xml = tostring(root, encoding="us-ascii").decode().replace("##[", "##&#91;")
    stream.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}\n')
