import json

import pytest
from proof_cases import relations, side
from repos import POLICY

from socratic_gate.report.lines import plain
from socratic_gate.tools.proof.diff import diff
from socratic_gate.tools.proof.diff_command import diff_lines

BASE = """
data: {limit: 50}
define:
  risky: changed("db/**")
canon:
  prod: {file: state/prod.json}
commands:
  tests: {run: [sh, -c, "python tools/run.py --config=tools/run.ini"]}
signers: signers
merge: squash
waivers:
  - {rule: small, paths: ["vendor/a/**"], reason: Imported code., expires: 2030-01-01}
documents:
  adr:
    paths: ["docs/adr/*.md", "docs/old/*.md"]
    id: id
    fields:
      id: {required: true, type: integer}
      title: {required: true, max_length: 60, min_length: 5}
      owner: {one_of: [ann, bob]}
      status: {required: true, one_of: [proposed, accepted, rejected]}
    lifecycle:
      field: status
      start: [proposed]
      moves: {proposed: [accepted, rejected]}
      frozen: [accepted, rejected]
rules:
  short: {require: len(commit.subject) <= data.limit}
  typed: {require: commit.type == "fix"}
  tested: {when: risky, require: command("tests")}
  signed: {require: commit.signed}
  healthy: {require: 'canon("services", name="api").up == true'}
  small: {each: file, require: file.size < 1000}
  dated: {each: adr, require: has(doc.date)}
"""
FILES = {"signers": "a@example.com ssh-ed25519 AAAA\n", "tools/run.py": "check()\n", "tools/run.ini": "strict\n"}
WAIVER = "  - {rule: signed, reason: Keys are lost., expires: 2030-01-01}\n"


def edited(was, now, text=BASE):
    assert text.count(was) == 1
    return side(text.replace(was, now), FILES)


@pytest.mark.parametrize(
    ("rule", "was", "now"),
    [
        ("signed", "signed: {", "signed: {severity: confirm, "),
        ("signed", "signed: {", "signed: {severity: advise, "),
        ("signed", "signed: {", "signed: {on_unknown: advise, "),
        ("signed", "waivers:\n", "waivers:\n" + WAIVER),
        ("small", "2030-01-01", "2031-01-01"),
        ("small", "vendor/a/**", "vendor/**"),
        ("small", "vendor/a/**", "vendor/{a,b}/**"),
        ("small", "small: {", "small: {existing: allow, "),
        ("short", "limit: 50", "limit: 72"),
        ("tested", '"db/**"', '"db/schema/**"'),
        ("adr.lifecycle", "moves: {", "moves: {rejected: [accepted], "),
        ("adr.lifecycle", "start: [proposed]", "start: [proposed, accepted]"),
        ("adr.frozen", "frozen: [accepted, rejected]", "frozen: [accepted]"),
        ("adr.field.owner", "[ann, bob]", "[ann, bob, cy]"),
        ("adr.field.title", "required: true, max_length", "max_length"),
        ("adr.field.title", "max_length: 60", "max_length: 61"),
        ("adr.field.title", "min_length: 5", "min_length: 4"),
        ("adr.field.id", "required: true, type", "type"),
    ],
)
def test_an_edit_is_weaker_and_its_opposite_is_stricter(rule, was, now):
    old, new = side(BASE, FILES), edited(was, now)
    assert relations(old, new) == {rule: "weaker"}
    assert relations(new, old) == {rule: "stricter"}
    assert diff(old, new)["weakened"] and not diff(new, old)["weakened"]


def test_squashing_is_stricter_for_lifecycles_and_for_the_title():
    squashes, merges = side(BASE, FILES), edited("merge: squash", "merge: merge")
    assert relations(squashes, merges) == dict.fromkeys(["adr.lifecycle", "short", "typed"], "weaker")
    assert not diff(merges, squashes)["weakened"]
    assert relations(merges, squashes) == dict.fromkeys(["adr.lifecycle", "short", "typed"], "stricter")


def test_only_a_rule_that_redacts_is_checked_in_each_commit_of_a_squashed_branch():
    def policy(key, merge):
        return side(f"merge: {merge}\nrules: {{r: {{each: file, {key}: true, forbid: \"matches(file.text, 'k')\"}}}}")

    assert relations(policy("redact", "squash"), policy("history", "squash")) == {"r": "weaker"}
    assert relations(policy("history", "merge"), policy("history", "squash")) == {"r": "weaker"}
    assert relations(policy("redact", "merge"), policy("redact", "squash")) == {}


def test_narrower_paths_weaken_every_rule_of_the_type():
    old, new = side(BASE, FILES), edited(', "docs/old/*.md"', "")
    about_adrs = [name for name, rule in old.rules.items() if rule.each == "adr"]
    assert relations(old, new) == dict.fromkeys(about_adrs, "weaker")
    # A move between the two folders was a deletion or a new document, and is now a rename.
    about_moves = dict.fromkeys(["adr.lifecycle", "adr.frozen"], "incomparable")
    assert relations(new, old) == dict.fromkeys(about_adrs, "stricter") | about_moves


def test_a_rule_that_is_turned_off_is_removed():
    old, new = side(BASE, FILES), side(BASE + "severity: {signed: off}", FILES)
    assert (relations(old, new), relations(new, old)) == ({"signed": "removed"}, {"signed": "added"})


@pytest.mark.parametrize(
    ("rule", "path"),
    [("signed", "signers"), ("tested", "tools/run.py"), ("tested", "tools/run.ini"), ("tested", "tools/json.py")],
)
def test_a_changed_file_that_the_policy_rests_on_counts(rule, path):
    assert relations(side(BASE, FILES), side(BASE, {**FILES, path: "other\n"})) == {rule: "incomparable"}


def test_another_canon_source_counts():
    assert relations(side(BASE, FILES), edited("prod.json", "staging.json")) == {"healthy": "incomparable"}


def test_a_pack_setting_counts():
    old, new = (side(f"use: [{{conventional-commits: {{types: {types}}}}}]") for types in ("[fix]", "[fix, wip]"))
    assert set(relations(old, new).values()) == {"weaker"}
    assert set(relations(new, old).values()) == {"stricter"}


def test_reading_the_old_version_spares_a_new_file_only_that_part():
    def change(to):
        return next(
            each for each in diff(side(BASE, FILES), edited("has(doc.date)", to))["changes"] if each["rule"] == "dated"
        )

    assert change("has(doc.date) and old.title == doc.title")["relation"] == "stricter"
    assert change("has(doc.date) or old.title == doc.title")["relation"] == "incomparable"


@pytest.mark.parametrize(
    ("was", "now", "weakened"),
    [
        ({"require": "file.size > 1"}, {"require": "file.size > 2"}, False),
        ({}, {"when": 'changed(file.dir) or exists("a")'}, True),
        ({}, {"when": "true", "require": 'file.size > 1 and changed("a")'}, True),
        ({"when": "true", "paths": "deploy"}, {"when": "true", "paths": "*"}, True),
        ({"when": "true", "paths": "a/deploy"}, {"when": "true", "paths": "**/deploy"}, False),
        ({"when": "true", "require": "pr.draft"}, {"when": "true", "require": "false"}, True),
    ],
)
def test_which_files_a_rule_runs_on_counts(was, now, weakened):
    rule = {"paths": "*/Chart.yaml", "when": "changed(file.dir)", "require": "file.size > 1"}
    assert diff(*(side({"rules": {"r": rule | keys}}) for keys in (was, now)))["weakened"] == weakened


NOTES = "documents: {note: {paths: 'n/*', id: id, fields: {größe: {}, next: {refers_to: note}}}}\nrules:\n  r: "


@pytest.mark.parametrize(
    ("text", "was", "now"),
    [
        # The stricter condition also failed before, so more is excused.
        (NOTES + "{each: note, existing: allow, require: doc.a or doc.b}", "doc.a or doc.b", "doc.a"),
        # It is no longer checked on the documents that refer to a changed one.
        (NOTES + "{each: note, require: \"lookup('note', doc.next).ok\"}", ".ok", ".ok and commit.signed"),
        (NOTES + "{each: note, require: doc.größe > '5'}", "größe: {}", "größe: {extract: '.$'}"),
        (NOTES + "{each: note, forbid: len(doc.größe) > 1}", "größe: {}", "größe: {type: text}"),
        (NOTES + "{each: note, forbid: has(doc.a)}", "größe: {}", "größe: {required: true}"),
        ("data: {n: 1}\nrules:\n  r: {require: \"gt('n', 3)\"}", "n: 1", "n: 5"),
        ("rules:\n  r: {forbid: \"changed('**')\"}", "'**'", "[]"),
        (
            "rules:\n  r: {require: {some: x, in: files, holds: {some: x, in: files, holds: "
            "{some: y, in: x.added_lines, holds: x == 'a'}}}}",
            "x == 'a'",
            "y == 'a'",
        ),
    ],
)
def test_subtle_differences_are_seen(text, was, now):
    old, new = side(text), side(text.replace(was, now))
    assert "r" in relations(old, new)
    assert diff(old, new)["weakened"] or "required" in now


def test_a_field_that_becomes_a_link_is_no_longer_frozen():
    text = "documents: {job: {paths: 'jobs/*', id: a, fields: {a: {}}, lifecycle: {field: state, frozen: [done]}}}"
    assert relations(side(text), side(text.replace("a: {}", "a: {}, cost: {}"))) == {}
    assert relations(side(text), side(text.replace("a: {}", "a: {}, cost: {refers_to: job}")))["job.frozen"] == "weaker"


def test_a_rewrite_in_vsl_is_equivalent():
    in_yaml = """
rules:
  PLACED:
    each: file
    require: not (type_prefix(file.path, "tmp/") and not ctx_equals("status", "draft"))
"""
    in_vsl = """⟦ trees | TREE-v1 | vsm-1.2.1 | 2026-12-01 ⟧
socratic("PLACED") = {
  each: file,
  op: IMPLIES,
  children: [
    { predicate: "type_prefix", args: ["$path", "tmp/"] },
    { predicate: "ctx_equals", args: ["$ctx", "status", "draft"] },
  ],
}
⟦ /trees ⟧
"""
    assert relations(side(in_yaml), side("", {".socratic-gate/trees.vsm": in_vsl})) == {}
    other = side("", {".socratic-gate/trees.vsm": in_vsl.replace("draft", "final")})
    assert relations(side(in_yaml), other) == {"PLACED": "incomparable"}


def policy(limit):
    return f"version: 1\nrules:\n  short: {{require: len(commit.subject) <= {limit}}}\n"


def test_revisions_and_the_working_tree(repo):
    empty, strict = repo.commit({"a": "a"}), repo.commit({POLICY: policy(50)})
    repo.write({POLICY: policy(72)})
    done = repo.gate("diff", strict)
    assert done.returncode == 1
    assert "weaker short\n  now gets through:\n    len(commit.subject) is 51\n" in done.stdout
    for sides, status, relation in [((empty, strict), 0, "added"), ((strict, empty), 1, "removed")]:
        done = repo.gate("diff", *sides, "--format", "json")
        assert (done.returncode, json.loads(done.stdout)["changes"][0]["relation"]) == (status, relation)
    done = repo.gate("diff", "nowhere")
    assert done.returncode == 2 and '"nowhere" is no revision' in done.stderr


def test_folders_and_the_files_of_their_commands(repo):
    text = "version: 1\ncommands: {c: {run: [make], files: ['tools/**']}}\nrules: {r: {require: command('c')}}"
    repo.write({f"a/{POLICY}": text, "a/tools/x": "1", f"b/{POLICY}": text, "b/tools/x": "2", "empty/x": ""})
    assert "the command c, or a file that it names, has changed" in repo.gate("diff", "a", "b").stdout
    assert "removed r" in repo.gate("diff", "a", "empty").stdout


def test_a_witness_quotes_text_that_spells_one_of_its_own_words():
    strict = side('rules: {typed: {require: commit.type != "absent"}}')
    lax = side('rules: {typed: {require: commit.type != "other"}}')
    assert 'commit.type is "absent"' in plain(diff_lines(diff(strict, lax)))
