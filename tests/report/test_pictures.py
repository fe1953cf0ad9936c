"""`explain` as Mermaid and as a page."""

import json
import os
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

ATTACK = "<script>document.title='run'</script>"
POLICY = f"""
use: [dco]
data: {{teams: [core, web]}}
documents:
  adr:
    paths: adr/*.md
    fields:
      status: {{required: true, one_of: [proposed, accepted, "{ATTACK}"]}}
    lifecycle:
      field: status
      start: [proposed]
      moves: {{proposed: [accepted, "{ATTACK}"]}}
      frozen: [accepted]
rules:
  owned:
    why: "{ATTACK}"
    each: adr
    when: doc.status == "proposed"
    require:
      all: [doc.team in data.teams, not has(doc.todo), len(doc.title) < 9, doc.missing == 1]
waivers:
  - {{rule: owned, paths: adr/0.md, reason: "{ATTACK}", expires: 2001-01-01}}
"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def explain(repo):
    repo.policy(POLICY)
    repo.stage({"adr/1.md": f'---\nstatus: proposed\nteam: core\ntitle: "{ATTACK}"\n---\n'})

    def run(*args):
        done = repo.gate("explain", *args)
        assert done.returncode == 0, done.output
        return done.stdout

    return run


def test_a_type_in_text_and_json(explain):
    assert "accepted (frozen) -> no other state" in explain("adr")
    assert json.loads(explain("adr", "--format", "json"))["lifecycle"]["moves"] == {"proposed": ["accepted", ATTACK]}


def test_a_lifecycle_in_mermaid(explain):
    lines = [line.strip() for line in explain("adr", "--format", "mermaid").splitlines()]
    assert lines == [
        "stateDiagram-v2",
        'state "proposed" as s0',
        'state "accepted (frozen)" as s1',
        "state \"#60;script#62;document.title='run'#60;/script#62;\" as s2",
        *("[*] --> s0", "s0 --> s1", "s0 --> s2"),
    ]
    assert explain("adr/1.md", "--format", "mermaid").endswith("class s0 current\n")


def test_a_tree_is_coloured_only_when_evaluated(explain):
    assert ":::" not in explain("owned", "--format", "mermaid")
    diagram = explain("owned", "--staged", "--format", "mermaid")
    for leaf, colour in (("doc.team", "holds"), ("len(doc.title)", "fails"), ("doc.missing", "unknown")):
        assert next(line for line in diagram.splitlines() if f'["{leaf}' in line).endswith(f":::{colour}")
    assert "<script" not in diagram


def test_the_policy_reads_as_words_and_stands_alone(explain):
    page = Page(explain("--format", "html"))
    for words in ("its team is core or web", "its todo is absent", "the length of its title is less than 9"):
        assert words in page.text
    assert all(words in page.text for words in ("Waivers", "2001-01-01 expired", "Packs", "dco.signed-off"))
    assert "svg" in page.tags and page.addresses and all(address[0] == "#" for address in page.addresses)


def test_a_waiver_expires_on_the_page_in_the_time_zone_of_the_policy(repo, explain):
    repo.policy(f"timezone: America/Los_Angeles\n{POLICY}")
    assert "2001-01-01 expired" not in Page(explain("--format", "html", "--now", "2001-01-02T03:00Z")).text
    assert "2001-01-01 expired" in Page(explain("--format", "html", "--now", "2001-01-02T09:00Z")).text


@pytest.mark.parametrize("topic", [(), ("owned",), ("adr",), ("adr/1.md",), ("--staged",)])
def test_markup_stays_text(explain, topic):
    page = Page(explain(*topic, "--format", "html"))
    assert "script" not in page.tags and ATTACK in page.text


def test_in_a_browser(explain, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    path = tmp_path / "policy.html"
    path.write_text(explain("--format", "html"))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync dump-dom" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'b'}", path.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    page = Page(dom)
    assert "<title>The rules of repo</title>" in dom
    assert "script" not in page.tags and ATTACK in page.text
    assert page.tags.count("rect") == 3 and dom.count('class="move onward"') == 2
