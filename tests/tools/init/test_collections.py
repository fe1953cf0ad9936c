"""`init` on collections shaped like well-known ones. A valid document passes, and the usual slips are caught."""

import pytest
from drafts import adopt, blocked_by, note


def kep(number, status="provisional", title="title: A feature\n"):
    return f"{title}kep-number: {number}\nauthors: ['@a']\nowning-sig: sig-{number % 3}\nstatus: {status}\n"


def test_a_data_file_in_a_folder_each(repo):
    files = {"keps/README.md": "# Proposals\n", "keps/NNNN-kep-template/kep.yaml": "kep-number: NNNN\nstatus: a|b\n"}
    for n in range(100, 130):
        folder = f"keps/sig-{n % 3}/{'azure/' * (n % 7 == 0)}{n}-e2e-tests"
        files[f"{folder}/kep.yaml"] = kep(n, ("provisional", "implementable", "implemented")[n % 3])
        files[f"{folder}/README.md"] = note(title="A feature", status="whatever")
        files[f"keps/readiness/sig-{n % 3}/{n}.yaml"] = f"kep-number: {n}\nalpha: {{approver: a}}\n"
    result = adopt(repo, files)
    assert {name: kind["paths"] for name, kind in result["types"].items()} == {
        "kep": ["keps/**/kep.yaml", "!keps/NNNN-kep-template/**"]
    }
    assert result["stragglers"] == []
    new = "keps/sig-new/200-x/kep.yaml"
    assert blocked_by(repo, {new: kep(200, "implementable").replace("sig-2", "sig-new")}) == set()
    assert blocked_by(repo, {new: kep(100)}) == {"kep.unique"}
    assert blocked_by(repo, {new: kep(200, "provisonal")}) >= {"kep.field.status"}
    assert blocked_by(repo, {new: kep(200, title="")}) == {"kep.field.title"}


def rfc(n, date="- Start Date: 2020-01-02\n"):
    return f"- Feature Name: name_{n}\n{date}- RFC PR: [org/rfcs#{n}](https://example.com/{n})\n\n# Summary\n\nText.\n"


@pytest.mark.parametrize("path", ["text/{:04}-name_{}.md", "text/{:04}-name_{}/README.md"])
def test_bullet_headers_with_a_number_only_in_the_name(repo, path):
    files = {path.format(n, n): rfc(n) for n in range(1, 21)} | {path.format(7, "again"): rfc(77)}
    result = adopt(repo, {**files, "0000-template.md": rfc(0), "text/0003-name_3/notes.txt": "x"})
    assert result["types"]["rfc"]["id"] == "number"
    assert blocked_by(repo, {path.format(30, 30): rfc(30), path.format(7, 7): rfc(7) + "More.\n"}) == set()
    assert blocked_by(repo, {path.format(0, "a"): rfc(31), path.format(0, "b"): rfc(32)}) == set()
    assert blocked_by(repo, {path.format(5, 30): rfc(30)}) == {"rfc.unique"}
    assert len(blocked_by(repo, {path.format(30, 30): rfc(30, date="")})) == 1


def eip(n, **changes):
    kind = {"type": "Standards Track", "category": ("Core", "Interface")[n % 2]} if n % 10 else {"type": "Meta"}
    fields = {"eip": n, "title": "T", "author": "A", "status": ("Draft", "Final")[n % 2], **kind, **changes}
    return note(**{name: value for name, value in fields.items() if value})


def test_stubs_and_fields_of_one_kind(repo):
    files = {f"EIPS/eip-{n}.md": eip(n, requires=n % 2 * (n + 100)) for n in range(1, 41)}
    files |= {f"EIPS/eip-{n}.md": note(eip=n, category="ERC", status="Moved") for n in range(100, 160)}
    result = adopt(repo, files)
    assert (result["types"]["eip"]["stubs"], result["stragglers"]) == (60, [])
    new = "EIPS/eip-200.md"
    assert blocked_by(repo, {new: eip(200), "EIPS/eip-202.md": eip(202, requires="1, 100")}) == set()
    assert blocked_by(repo, {"EIPS/eip-1.md": note(eip=1, category="ERC", status="Moved")}) == set()
    assert blocked_by(repo, {new: eip(200, title="")}) == {"eip.field.title"}
    assert blocked_by(repo, {new: eip(202, category="")}) == {"eip-has-category"}
    assert blocked_by(repo, {new: eip(200, status="Darft")}) == {"eip.field.status"}
    assert blocked_by(repo, {new: eip(100)}) == {"eip.unique"}


def proposal(n, status, manager="* Review Manager: [B](https://example.com)\n"):
    author = "Authors" if n % 2 else "Author"
    return f"# A change\n\n* Proposal: [SE-{n:04}]({n:04}-x.md)\n* {author}: A\n{manager}* Status: {status}\n\n## Why\n"


def test_a_status_in_bold_with_a_remark(repo):
    states = ["**Implemented (Swift 5.1)**", "**Implemented** (6)", "**Accepted with changes**", "**Rejected**"]
    states += ["**Active review (May 1...9, 2026)**"]
    files = {f"proposals/{n:04}-x.md": proposal(n, states[n % 5]) for n in range(1, 31)}
    files["proposal-templates/0000-swift-template.md"] = proposal(
        0, "**Awaiting review** or **Awaiting implementation**"
    )
    # Only its link to itself is at fault.
    assert adopt(repo, files)["stragglers"] == ["proposal-templates/0000-swift-template.md"]
    new = "proposals/0040-x.md"
    assert blocked_by(repo, {new: proposal(40, "**Active Review (June 2...8, 2026)**")}) == set()
    assert blocked_by(repo, {new: proposal(40, "**Awaiting review**")}) == set()
    assert blocked_by(repo, {new: proposal(4, "**Accepted**")}) == {"proposal.unique"}
    assert blocked_by(repo, {new: proposal(40, "**Acepted**")}) >= {"proposal.field.Status"}
    assert len(blocked_by(repo, {new: proposal(40, "**Accepted**", manager="")})) == 1


def decision(status, date="Date: 2025-01-02\n\n"):
    return f"# A choice\n\n{date}## Status\n\n{status}\n\n## Context\n\nWe need a thing.\n"


def test_numbered_decisions_take_the_pack(repo):
    files = {f"design/decisions/{n:04}-x.md": decision(("Accepted", "Implemented")[n % 2]) for n in range(1, 7)}
    files |= {f"design/decisions/{name}.md": decision("{status}") for name in ("adr-template-short", "index")}
    files |= {f"pkg/integration-tests/adr/{n:04}-x.md": decision("Odd") for n in range(9)}
    result = adopt(repo, files)
    assert "implemented" in result["uses"]["adr"]["statuses"] and not result["types"]
    new = "design/decisions/0009-y.md"
    assert blocked_by(repo, {new: decision("Implemented")}) == set()
    assert blocked_by(repo, {"design/decisions/0002-x.md": decision("Implemented")}) == set()
    assert blocked_by(repo, {"design/decisions/0001-y.md": decision("Proposed")}) == {"adr.unique"}
    assert blocked_by(repo, {new: decision("Propsed")}) >= {"adr.field.status"}
    assert blocked_by(repo, {new: decision("Proposed", date="")}) == {"adr-has-date"}


def test_decisions_that_do_not_fit_leave_the_others_guarded(repo):
    files = {f"doc/adr/{n:04}-x.md": decision("Accepted") for n in range(1, 10)}
    loose = {"doc/adr/0010-notes.md": "# Notes\n\nNo status.\n"}
    assert adopt(repo, files | loose)["uses"]["adr"]["existing"] == "allow"
    assert blocked_by(repo, {"doc/adr/0001-x.md": decision("Accepted") + "More.\n"}) == {"adr.frozen"}
    assert blocked_by(repo, {"doc/adr/0002-x.md": None}) == {"adr.frozen"}
    assert blocked_by(repo, {"doc/adr/0010-notes.md": "# Notes\n\nStill no status.\n"}) == set()
    assert blocked_by(repo, {"doc/adr/0011-notes.md": "# Notes\n\nNo status.\n"})


def test_decisions_that_the_pack_does_not_suit_are_frozen_too(repo):
    files = {f"doc/adr/{n:04}-x.md": decision(("Accepted", "In review")[n % 2]) for n in range(6)}
    assert "adr" not in adopt(repo, files)["uses"]
    assert blocked_by(repo, {path: text + "More.\n" for path, text in files.items()}) == {"adr.frozen"}


@pytest.mark.parametrize(("step", "rules"), [(1, {"rfc.unique"}), (100, set())])
def test_zero_is_a_number_where_the_count_starts_there(repo, step, rules):
    adopt(repo, {f"text/{n * step:04}-name.md": rfc(n) for n in range(6)})
    assert blocked_by(repo, {"text/0000-another.md": rfc(9)}) == rules


def test_a_site_stays_open_to_new_pages(repo):
    files = {"_config.yml": "title: A site\n"}
    for n in range(1, 21):
        files[f"_posts/2024-01-{n:02}-p.md"] = note(title="T", date=f"2024-01-{n:02}", layout=("post", "wide")[n == 1])
        files[f"docs/part{n % 4}/{n:02}-p.md"] = note(id=("intro", f"page-{chr(96 + n)}")[n > 2], title="T")
    files["_posts/2023-01-01-old.md"] = note(redirect_to="https://example.com")
    files["_posts/2023-01-02-old.md"] = note(redirect_to="https://example.com")
    assert adopt(repo, files)["stragglers"] == []
    post = note(title="T", date="2024-01-05 10:00:00 +0100", layout="gallery") + "[Home](/about/)\n"
    assert blocked_by(repo, {"_posts/2024-01-05-q.md": post, "docs/new/01-a.md": note(id="intro", title="T")}) == set()
    assert blocked_by(repo, {"_posts/2024-01-05-q.md": note(date="2024-01-05", layout="post")}) == {"post.field.title"}


def test_numbered_files_with_no_header_are_mentioned(repo):
    result = adopt(repo, {f"notes/{n:04}-x.md": "Only words.\n" for n in range(5)})
    assert "a header that the 5 numbered files in notes/ share" in result["not_found"]


def test_the_sections_of_a_site_are_one_type_and_a_packages_readme_is_none(repo):
    files = {"content/docs/_index.md": note(title="Docs")}
    for n, name in enumerate("abcdefghijkl"):
        files[f"content/docs/{'xy'[n % 2]}/{name}{'/index' * (n % 3 == 0)}.md"] = note(title="T", weight=n + 1)
        files[f"packages/{name}/README.md"] = "# A package\n\nStatus: stable\n"
        files[f"packages/{name}/package.json"] = "{}"
        files[f"text/{n + 1:04}-x.md"] = note(title="T", date="2026-01-01", replaces=f"{n:04}" * (n > 0))
    types = adopt(repo, files)["types"]
    assert {name: kind["files"] for name, kind in types.items()} == {"doc": 12, "rfc": 12}
    assert blocked_by(repo, {"content/docs/z/a/index.md": note(title="T", weight=500)}) == set()
    assert blocked_by(repo, {"content/docs/z/a/index.md": note(weight=1)}) == {"doc.field.title"}
    for number, rules in (("0003", set()), ("3", set()), ("0099", {"rfc.field.replaces"})):
        assert blocked_by(repo, {"text/0020-x.md": note(title="T", date="2026-01-01", replaces=number)}) == rules


def test_pages_that_have_no_header_are_left_out_of_a_type(repo):
    files = {"site/index.md": note(sidebar="auto", depth=1), "site/about.md": note(sidebar="auto", depth=1)}
    files |= {f"site/api/{'ab'[n % 2]}/page{n}.md": note(sidebar="auto", depth=3) for n in range(12)}
    files |= {f"site/guide/{name}.md": "# A page\n" for name in "abcdefgh"}
    adopt(repo, files)
    assert blocked_by(repo, {"site/guide/a.md": "# Edited\n", "site/guide/new.md": "# New\n"}) == set()


def test_an_old_page_that_has_no_header_can_still_be_edited(repo):
    files = {f"posts/{name}.md": note(title="T", author="A") for name in "abcdefghijkl"}
    assert adopt(repo, {**files, "posts/old.md": "# Old\n"})["stragglers"] == ["posts/old.md"]
    assert blocked_by(repo, {"posts/old.md": "# Old\n\nMore.\n"}) == set()
    assert blocked_by(repo, {"posts/new.md": "# New\n"}) == {"post.parse"}
    assert blocked_by(repo, {"posts/old.md": "---\ntitle: [\n---\n# Old\n"}) == {"post.parse"}
