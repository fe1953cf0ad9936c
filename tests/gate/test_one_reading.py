"""Where a rule can mean only one thing, the gate takes it so."""

import json

import forge
import pytest
from gates import by_ci, merging
from scenes import branch

import socratic_gate

POLICY = ".socratic-gate/policy.yaml"


def with_rule(repo, files=None, more=None, **rule):
    repo.commit({POLICY: json.dumps({"rules": {"r": rule}, **(more or {})}), **(files or {})})
    branch(repo)


def blocked(repo, files):
    """The paths that block once these are staged. The working tree is then put back."""
    repo.stage(files)
    paths = [finding["path"] for finding in repo.check()["findings"] if finding["blocking"]]
    repo.git("reset", "-q", "--hard")
    return paths


def test_a_glob_that_names_a_folder_covers_its_files(repo):
    with_rule(repo, paths=["deploy", "!deploy/old"], forbid='"latest" in file.text')
    files = dict.fromkeys(["deploy/a/b.yaml", "deploy/old/c.yaml", "deploys/d.yaml"], "latest")
    assert blocked(repo, files) == ["deploy/a/b.yaml"]


def test_the_name_of_a_branch_is_no_folder(repo):
    with_rule(repo, require='glob(branch.name, "develop", "feat/*")')
    repo.git("checkout", "-qb", "develop/mine")
    assert blocked(repo, {"a": "a"}) == [None]


@pytest.mark.parametrize(
    "require",
    [
        'changed(file.dir + "/*.test.tsx")',
        'changed(literal(file.dir) + "/*.test.tsx")',
        'changed(sibling("*.test.tsx"))',
        'changed(sibling(file.stem + ".test.tsx"))',
        'changed(replace(file.path, ".tsx", ".*.tsx"))',
        'changed(file.path[:-4] + ".test.*")',
        'changed("app/" + split(file.path, "/")[1] + "/*.test.tsx")',
        'changed([folder + "/*.test.tsx" for folder in folders(file.path)])',
        'any(changed(folder + "/*.test.tsx") for folder in folders(file.path))',
        "len(changed(folders(file.path)[1:])) == 2",
        "changed(tests)",
        "beside(file)",
    ],
)
def test_a_path_in_a_glob_is_literal(repo, require):
    define = {"define": {"beside(f)": 'changed(f.dir + "/*.test.tsx")'}}
    with_rule(repo, more=define, paths="**/page.tsx", let={"tests": 'file.dir + "/*.test.tsx"'}, require=require)
    page = "app/[id]/page.tsx"
    assert blocked(repo, {page: "a", "app/i/page.test.tsx": "b"}) == [page]
    assert blocked(repo, {page: "a", "app/[id]/page.test.tsx": "b"}) == []


def test_a_setting_of_a_pack_works_in_the_paths_of_a_rule(repo, tmp_path):
    (pack := tmp_path / "pack").mkdir()
    (pack / "pack.yaml").write_text(
        "settings: {manifests: {about: Manifests., default: [deploy, k8s]}}\n"
        "rules: {r: {paths: [$manifests, '!**/old.yaml'], forbid: '\"latest\" in file.text'}}\n"
    )
    repo.commit(dict.fromkeys(["k8s/a.yaml", "k8s/old.yaml", "b.yaml"], "latest"))
    assert [finding["path"] for finding in repo.report("--all", "--with-policy", pack)["findings"]] == ["k8s/a.yaml"]


def test_a_glob_from_data_stays_a_glob(repo):
    with_rule(repo, paths="a.yaml", require="changed(file.data.path)")
    assert blocked(repo, {"a.yaml": "path: src/*.py", "src/b.py": "b"}) == []


@pytest.mark.parametrize(
    ("rule", "fields", "blocks"),
    [
        ({"require": "has(doc.owner) and doc.owner == old.owner"}, "name: a", True),
        ({"require": "has(doc.owner) and doc.owner == old.owner"}, "owner: a", False),
        ({"require": 'doc.owner != "x" and doc.owner == old.owner'}, "name: a", True),
        ({"require": "has(doc.owner) or doc.name == old.name"}, "name: a", False),
        ({"forbid": 'doc.name == "a" or doc.name != old.name'}, "name: a", True),
        ({"when": 'old.name == "a"', "require": "has(doc.owner)"}, "name: a", False),
        ({"when": 'file.status == "added" or old.name == "a"', "require": "has(doc.owner)"}, "name: a", True),
        ({"when": "not has(old)", "require": "has(doc.owner)"}, "name: a", True),
        ({"for": {"t": "doc.tags"}, "when": 't != "b"', "require": "len(t) > 1 and t in old.tags"}, "tags: [a]", True),
        ({"for": {"t": "doc.tags"}, "when": 't != "b"', "require": "len(t) > 1 and t in old.tags"}, "tags: [b]", False),
        ({"for": {"t": "old.tags"}, "require": "t in doc.tags"}, "name: a", False),
    ],
)
def test_a_new_file_fails_what_no_old_version_could_meet(repo, rule, fields, blocks):
    with_rule(repo, more={"documents": {"page": {"paths": "*.md"}}}, each="page", **rule)
    assert blocked(repo, {"a.md": f"---\n{fields}\n---\n"}) == ["a.md"] * blocks


@pytest.mark.parametrize("scope", [{"paths": "src/**"}, {"each": "file", "when": 'glob(file.path, "src/**")'}])
@pytest.mark.parametrize(
    ("require", "blocks"),
    [
        ('"SPDX" in file.text', False),
        ("file.stem in file.text and file.size > 0", False),
        ("has(file.data.name)", False),
        ('changed("CHANGES.md")', True),
        ('commit.author == "nobody"', True),
        ('branch.name == "release"', True),
        ("now.hour > 24", True),
    ],
)
def test_a_deletion_is_judged_alike_however_the_rule_is_scoped(repo, scope, require, blocks):
    with_rule(repo, {"src/a.yaml": "name: SPDX\n"}, **scope, require=require)
    assert blocked(repo, {"src/a.yaml": None}) == ["src/a.yaml"] * blocks
    assert blocked(repo, {"src/a.yaml": None, "lib/a.yaml": "name: SPDX\n"}) == ["src/a.yaml"] * blocks


@pytest.mark.parametrize(
    "forbid", ['glob(file.path, "kept") or not "SPDX" in file.text', 'file.path in lines(read("frozen").text)']
)
def test_what_a_rule_says_of_the_path_alone_still_holds_for_a_deletion(repo, forbid):
    with_rule(repo, {"kept/a": "SPDX", "b": "SPDX b", "frozen": "kept/a\n"}, each="file", forbid=forbid)
    assert blocked(repo, {"kept/a": None, "b": None}) == ["kept/a"]


CHARTS = {f"charts/{name}/{file}": "version: 1.0.0\n" for name in "ab" for file in ("Chart.yaml", "values.yaml")}
BUMP = {"paths": "charts/*/Chart.yaml", "require": "version(file.data.version) > version(file.old_data.version)"}


@pytest.mark.parametrize(
    "rule", [{"when": "changed(file.dir)"}, {"for": {"name": '["x", "values.yaml"]'}, "when": "changed(sibling(name))"}]
)
def test_a_rule_runs_on_an_untouched_file_for_which_the_change_makes_when_true(repo, rule):
    with_rule(repo, CHARTS, **BUMP, **rule)
    assert blocked(repo, {"charts/a/values.yaml": "n: 2\n"}) == ["charts/a/Chart.yaml"]
    repo.commit({"charts/a/values.yaml": "n: 2\n"})
    assert merging(repo) == {("r", "charts/a/Chart.yaml"): "fail"}
    # A later commit answers only for what it does itself.
    assert blocked(repo, {"other": "a"}) == []
    assert blocked(repo, {"charts/b/values.yaml": "n: 2\n"}) == ["charts/b/Chart.yaml"]
    repo.commit({"charts/a/Chart.yaml": "version: 1.0.1\n"})
    assert merging(repo) == {}


def test_a_file_rule_sees_what_earlier_commits_of_the_branch_changed(repo):
    with_rule(repo, paths="src", require='changed("tests/" + file.name)')
    repo.commit({"tests/a.py": "a"})
    assert blocked(repo, {"src/a.py": "a", "src/b.py": "b"}) == ["src/b.py"]


@pytest.mark.parametrize("when", ['not changed("skip")', 'trailers("Release")', 'changed("other") or file.size > 0'])
def test_a_when_that_needs_no_changed_file_brings_no_untouched_one_in(repo, when):
    with_rule(repo, CHARTS, **BUMP, when=when)
    repo.commit({"other": "a"}, "Work\n\nRelease: yes")
    assert merging(repo) == {}


@pytest.mark.parametrize(
    ("rule", "count"),
    [
        ({"require": "len(pr.title) > 100"}, 1),
        ({"each": "commit", "require": 'branch.name == "main"'}, 1),
        ({"require": 'all(c.subject == "x" for c in branch.commits)'}, 1),
        ({"require": "commit.subject == pr.title"}, 3),
        ({"require": 'pr.draft or trailers("Ticket")'}, 3),
    ],
)
def test_a_rule_about_the_pull_request_or_the_branch_has_one_subject(repo, rule, count):
    with_rule(repo, **rule)
    base, head = repo.git("rev-parse", "main"), [repo.commit({"a": str(n)}) for n in range(3)][-1]
    findings = by_ci(repo, "pull_request", forge.pull_request(base, head, branch="work"))["findings"]
    assert [bool(finding["commit"]) for finding in findings] == [count > 1] * count


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("file.data", "image: a:1\n---\nkind: Service\n"),
        ("file.docs", "image: a:1\nname: {{ .Release.Name }}-x\n"),
        ("file.docs", "image: a:1\nimage: b:1\n"),
        ('parse(file.text, "json")', "image: a:1\n"),
    ],
)
def test_text_that_cannot_be_read_is_an_old_fault_only_while_it_is_unchanged(repo, source, text):
    images = {"for": {"image": f'nested({source}, "image")'}, "forbid": 'ends_with(image, ":latest")'}
    with_rule(repo, {"d/a.yaml": text}, paths="d", existing="allow", **images)
    assert repo.outcomes(mode="all") == {("r", "d/a.yaml"): "existing"}
    assert blocked(repo, {"d/a.yaml": None, "d/b.yaml": text}) == []
    edited = text.replace("a:1", "a:latest")
    assert written(repo, "d/a.yaml", edited) == 2
    repo.commit({"d/a.yaml": edited})
    assert repo.outcomes(mode="all") == merging(repo) == {("r", "d/a.yaml"): "unknown"}


def written(repo, path, content):
    """The exit status of the hook that an agent's write meets."""
    tool = {"tool_name": "Write", "tool_input": {"file_path": str(repo.path / path), "content": content}}
    call = json.dumps({"hook_event_name": "PreToolUse", "cwd": str(repo.path), **tool})
    done = repo.gate("hook", "agent", "--host", "claude", stdin=call)
    return 2 if '"deny"' in done.stdout else done.returncode


def test_a_broken_header_is_an_old_fault_while_only_the_body_changes(repo):
    page = "---\nowner: a\ntitle: [\n---\nText.\n"
    repo.policy("documents: {page: {paths: '*.md', existing: allow, fields: {owner: {one_of: [a]}}}}", {"a.md": page})
    assert blocked(repo, {"a.md": page + "More.\n"}) == []
    assert blocked(repo, {"a.md": page.replace("owner: a", "owner: b")}) == ["a.md"]


@pytest.mark.parametrize(
    "text",
    [
        '{"Version": "2012-10-17", "Statement": []}',
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nrules:\n- verbs: [get]\n---\nkind: RoleBinding\n",
        "rules:\n- {id: no-eval, pattern: eval(...), paths: {include: [src]}, message: No., severity: ERROR}\n",
        "policies:\n- {name: old-volumes, resource: ebs}\n",
        '{"keys": [{"use": "sig"}], "users": ["a"]}',
        "name: {{ .Values.user }}-x\n",
    ],
)
def test_the_policies_folder_of_another_tool_is_no_policy(repo, text):
    repo.commit({"policies/a.yaml": text})
    assert "there is no policy here" in repo.gate("check").output
    assert written(repo, "a.py", "a") == repo.gate("hook", "pre-commit").returncode == 0


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "use: [hygiene]"),
        ("a.json", '{"version": 1, "use": ["hygiene"]}'),
        ("a.json", '{"\\u0075se": ["hygiene"]}'),
        ("a.yaml", "  documents:\n    page: {paths: '*.md'}"),
        ("a.yaml", "rules:\n  r:\n    paths: a\n    require: has(file.data.apiVersion)".encode("utf-16")),
        ("a.yaml", "each: file\npredicate: ctx_has\nargs: [$ctx, path]"),
    ],
)
def test_a_policy_of_ours_there_loads(repo, name, text):
    repo.commit({f"policies/{name}": text})
    assert socratic_gate.check(repo.path).to_dict()["policy"]["hash"]


@pytest.mark.parametrize(
    "text",
    [
        "use: [hygiene",
        "uses: [hygiene]",
        "version: 1",
        "rule:\n  r: {require: commit.signed}",
        "rules:\n  r: {requre: commit.signed}",
        "rules:\n- require: commit.signed",
        "version: 1\ndocuments:\n\tpage: {}",
        "document: {page: {paths: a}}",
    ],
)
def test_a_broken_policy_of_ours_there_is_still_a_policy(repo, text):
    repo.commit({"policies/a.yaml": text})
    done = repo.gate("hook", "pre-commit")
    assert done.returncode == 2
    assert "policies/a.yaml" in done.output
