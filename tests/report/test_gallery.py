import re

import pytest

from socratic_gate.policy.packs import pack_names
from tests import gallery


@pytest.mark.parametrize("page", gallery.PAGES)
def test_every_rule_has_its_finding_in_the_gallery(page):
    rules, cases = gallery.rules_and_cases(page)
    assert rules and [case.rule for case in cases] == rules, "give each rule a test in which it fails"
    kept = (gallery.FOLDER / f"{page}.txt").read_text(encoding="utf-8")
    assert gallery.page_text(cases) == kept, "run `python -m tests.gallery`, and read the difference"


def test_the_gallery_has_no_other_page():
    assert sorted(path.stem for path in gallery.FOLDER.iterdir()) == sorted(gallery.PAGES)


@pytest.mark.parametrize("pack", pack_names())
def test_a_finding_underlines_the_line_that_it_names_and_has_no_placeholder(pack):
    for test, findings in gallery.all_findings(pack):
        for finding in findings:
            said = " ".join([finding.message, *(fix.label for fix in finding.fixes)])
            holes = re.findall(r"\{[a-z_][\w.]*(?:[(\[].*?)?\}", said)
            assert [hole for hole in holes if hole not in str(test)] == [], test["name"]
            places = [cause.place for cause in finding.causes if cause.place and cause.place.source is not None]
            underlined = [place.line for place in places if place.path == finding.path]
            assert underlined[:1] in ([], [finding.line]), test["name"]
            assert finding.path is None or finding.path in {**test.get("before", {}), **test.get("after", {})}
