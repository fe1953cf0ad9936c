import json
import os
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from in_process import json_from
from repos import POLICY, Repo

from socratic_gate.tools.sharing import draft
from socratic_gate.tools.sharing.remotes import Remote, version_of
from socratic_gate.tools.sharing.use_list import UseList

OWN = "rules:\n  own: {require: 'true'}\n"
LOCK = ".socratic-gate/packs.lock"
STRICTER = {"more.yaml": "rules:\n  no-tmp: {paths: '*.tmp', forbid: 'true'}\n"}


def on_disk(repo):
    paths = [path for path in repo.path.rglob("*") if ".git" not in path.relative_to(repo.path).parts]
    return {path: path.is_file() and path.read_bytes() for path in paths}


def pin(repo):
    return json.loads((repo.path / LOCK).read_text())["packs"]["base"]


@pytest.fixture
def refused(repo, call):
    def run(said, *argv):
        before = on_disk(repo)
        done = call(repo, "pack", *argv)
        assert done.returncode == 2 and said in done.output, done.output
        assert on_disk(repo) == before
        return done

    return run


def test_add_takes_the_highest_release_and_remove_undoes_it(repo, upstream, add, call):
    repo.policy("# Ours.\n" + OWN)
    before = on_disk(repo)
    for tag in ("v1.9.0", "v1.10.0", "v2.0.0-rc1", "nightly"):
        upstream.release(tag, {"README.md": tag, ".gitignore": "*"})
    assert "added base v1.10.0, with 1 rule" in add().output
    assert pin(repo)["commit"] == upstream.git("rev-parse", "v1.10.0^{commit}")
    origin = f"from {upstream.path} at v1.10.0"
    for command in (["pack", "list"], ["doctor"], ["explain", "base.no-logs"]):
        assert origin in call(repo, *command).output
    assert call(repo, "pack", "remove", "base").returncode == 0
    assert on_disk(repo) == before


def test_update_shows_the_proof_and_the_cost_and_a_weakening_needs_yes(repo, upstream, add, call):
    add()
    repo.commit({"a.tmp": "x"}, "Keep a scratch file")
    assert call(repo, "pack", "update", "--check").returncode == 0
    upstream.release("v1.1.0", STRICTER)
    checked = call(repo, "pack", "update", "--check", "base")
    assert checked.returncode == 1 and not repo.git("status", "--porcelain")
    assert "added base.no-tmp" in checked.output and "Keep a scratch file" in checked.output
    assert call(repo, "pack", "update").returncode == 0 and pin(repo)["ref"] == "v1.1.0"
    repo.commit()
    upstream.release("v2.0.0", {"more.yaml": None})
    status, result = json_from(repo.path, "pack", "update")
    assert (status, result["packs"][0]["outcome"], repo.git("status", "--porcelain")) == (1, "refused", "")
    taken = call(repo, "pack", "update", "--yes")
    assert (
        taken.returncode == 0 and "Gate-Waive: policy.weakened" in taken.stdout and "Gate-Waive" not in checked.output
    )
    assert not (repo.path / ".socratic-gate/packs/base/more.yaml").exists()


def test_a_branch_is_followed_and_a_commit_is_not(repo, upstream, add, call):
    upstream.git("tag", "-d", "v1.0.0")
    add()
    first = pin(repo)
    upstream.commit({"elsewhere.txt": "x"})
    assert (first["ref"], call(repo, "pack", "update", "--check").returncode) == ("main", 0)
    tip = upstream.commit({"base/more.yaml": STRICTER["more.yaml"]})
    call(repo, "pack", "update")
    assert pin(repo)["commit"] == tip
    call(repo, "pack", "update", "--ref", first["commit"][:9], "--yes")
    assert (pin(repo)["ref"], call(repo, "pack", "update", "--check").returncode) == (first["commit"], 0)


def test_an_edited_copy_does_not_load_until_it_is_restored(repo, add, call):
    add()
    repo.commit({".gitignore": ".DS_Store\n", ".socratic-gate/packs/base/.DS_Store": "x"})
    assert call(repo, "check", "--all").returncode == 0
    repo.stage({".socratic-gate/packs/base/extra.txt": "x"})
    assert "does not match its hash" in call(repo, "check").output
    assert call(repo, "pack", "update").returncode == 1
    assert call(repo, "pack", "update", "--yes").returncode == call(repo, "check", "--all").returncode == 0


def test_nothing_from_the_pack_is_run(repo, upstream, add, call, tmp_path):
    mark = tmp_path / "ran"
    policy = "plugins: [p.py]\ncommands: {c: {run: [sh, c.sh]}}\nrules: {r: {require: 'command(\"c\") and always()'}}"
    plugin = f"open({str(mark)!r}, 'w')\nregister('always')(lambda: True)\n"
    upstream.release("v1.1.0", {"run.yaml": policy, "c.sh": f"touch {mark}\n", "p.py": plugin})
    assert "socratic-gate trust" in add().output
    repo.commit()
    upstream.release("v1.2.0", {"c.sh": f"touch {mark}; true\n"})
    assert "incomparable base.r" in call(repo, "pack", "update", "--yes").output
    assert not mark.exists()


def test_bad_names_urls_and_paths_are_refused(repo, upstream, refused):
    repo.policy(OWN, {".socratic-gate/packs/taken/rules.yaml": "rules: {t: {require: 'true'}}"})
    base = ("add", upstream.path, "--path", "base")
    refused("cannot be the name", *base, "--name", "../x")
    refused("ships with socratic-gate", *base, "--name", "hygiene")
    refused("is already there", *base, "--name", "taken")
    refused('no tag or branch "v9"', *base, "--ref", "v9")
    refused("leads out of the repository", "add", upstream.path, "--path", "../base")
    refused("has no folder gone", "add", upstream.path, "--path", "gone")
    refused("is not the URL", "add", "--", "-x")
    refused("is not the URL", "add", "ext::true")
    refused("cannot fetch", "add", upstream.path / "gone")
    refused("takes no --check", *base, "--check")
    refused("no shared pack", "remove", "base")
    repo.write({".gitignore": "*.lock\n"})
    refused("git ignores .socratic-gate/packs.lock", *base)
    repo.write({".gitignore": None, ".gitattributes": "*.yaml ident\n"})
    refused("git would alter", *base)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"big.bin": b"0" * (3 << 20)}, "too large"),
        ({"bad.yaml": "rules: {a: {require: 'nonsense('}}"}, "packs/base/bad.yaml:1"),
        ({"bad.yaml": "rule: {}"}, 'unknown key "rule"'),
        ({"bad.yaml": "waivers: []"}, "a pack cannot set `waivers`"),
        ({"bad.yaml": "requires: '>=9'\nnovelty: 1"}, "needs socratic-gate 9 or later"),
    ],
)
def test_a_pack_that_cannot_be_used_is_neither_added_nor_taken(repo, upstream, add, refused, files, said):
    upstream.release("v1.1.0", files)
    refused(said, "add", upstream.path, "--path", "base")
    add("--ref", "v1.0.0")
    refused(said, "update", "--yes")


def test_a_link_or_a_path_that_leads_out_is_refused(repo, upstream, refused):
    blob = upstream.git("rev-parse", "HEAD:base/pack.yaml")
    inner = upstream.git("mktree", stdin=f"100644 blob {blob}\tout.yaml\n")
    for entry, said in ((f"120000 blob {blob}\tlink", "is a link"), (f"040000 tree {inner}\t..", "could lead out")):
        tree = upstream.git("mktree", stdin=f"100644 blob {blob}\tpack.yaml\n{entry}\n")
        upstream.git("tag", "-f", "v2", upstream.git("commit-tree", "-m", "odd", tree))
        refused(said, "add", upstream.path)


def test_a_moved_tag_is_refused(repo, upstream, add, refused):
    add()
    upstream.release("v1.0.0", STRICTER)
    for more in (["--yes"], ["--check"], ["--ref", "v1.0.0"]):
        refused("the tag v1.0.0 of base has moved", "update", *more)


def test_a_write_that_fails_halfway_is_undone(repo, upstream, add, refused, monkeypatch):
    add()
    upstream.release("v1.1.0", {**STRICTER, "deep/notes.txt": "x"})

    def until_the_lock(path, *more, real=draft.replace_file):
        if path.endswith("packs.lock"):
            raise OSError(28, "No space left on device")
        real(path, *more)

    monkeypatch.setattr(draft, "replace_file", until_the_lock)
    refused("No space left", "update")


def test_over_http_no_password_is_kept_and_a_cut_fetch_is_an_error(repo, upstream, call, refused, monkeypatch):
    class Handler(SimpleHTTPRequestHandler):
        is_cut = True

        def copyfile(self, source, output):
            content = source.read()
            output.write(content[: len(content) // 2] if self.is_cut and "/objects/" in self.path else content)

        def log_message(self, *ignored):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    upstream.git("update-server-info")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=upstream.path)) as server:
        serving = threading.Thread(target=server.serve_forever, args=(0.01,))
        serving.start()
        try:
            place = f"127.0.0.1:{server.server_port}/.git"
            argv = ("add", f"http://me:hunter2@{place}", "--path", "base")
            said = refused("cannot fetch", *argv, "--debug").output
            Handler.is_cut = False
            said += call(repo, "pack", *argv).output
        finally:
            server.shutdown()
            serving.join()
    assert pin(repo)["url"] == f"http://{place}" and "hunter2" not in said
    assert not any(b"hunter2" in path.read_bytes() for path in repo.path.rglob("*") if path.is_file())


def test_this_clones_own_settings_reach_the_remote(repo, upstream, call):
    repo.git("config", f"url.{upstream.path}.insteadOf", "file:///nowhere/policies")
    assert call(repo, "pack", "add", "file:///nowhere/policies", "--path", "base").returncode == 0


def test_under_a_hooks_variables_nothing_is_fetched_into_this_clone(repo, upstream, call, monkeypatch):
    inner = repo.path / ".git"
    before = {path: path.read_bytes() for path in inner.rglob("*") if path.is_file()}
    places = {"DIR": inner, "COMMON_DIR": inner, "WORK_TREE": repo.path, "OBJECT_DIRECTORY": inner / "objects"}
    for name, place in {**places, "INDEX_FILE": inner / "index"}.items():
        monkeypatch.setenv(f"GIT_{name}", str(place))
    assert call(repo, "pack", "add", upstream.path, "--path", "base").returncode == 0
    assert {path: path.read_bytes() for path in inner.rglob("*") if path.is_file()} == before


def test_a_relative_path_is_found_again_from_any_folder(repo, upstream, call):
    os.mkdir(repo.path / "sub")
    call(Repo(repo.path / "sub"), "pack", "add", "../../policies", "--path", "base")
    assert (pin(repo)["url"], call(repo, "pack", "update").returncode) == ("../policies", 0)


def test_a_policy_in_policies_stays_there_and_old_packs_folders_stay_policy(repo, add):
    old = "rules: {old: {paths: '*.tmp', forbid: 'true'}}"
    repo.commit({"policies/main.yaml": OWN, "policies/packs/team/rules.yaml": old})
    add()
    repo.stage({"a.log": "x", "a.tmp": "x"})
    assert repo.outcomes() == {("old", "a.tmp"): "fail", ("base.no-logs", "a.log"): "fail"}
    assert not (repo.path / ".socratic-gate").exists()
    shutil.rmtree(repo.path / "policies")
    repo.stage({POLICY: OWN, ".socratic-gate/packs/base/rules.yaml": old})
    assert repo.outcomes() == {("old", "a.tmp"): "fail"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# Ours\nversion: 1  # one\n", "# Ours\nversion: 1  # one\nuse:\n  - base\n"),
        (
            "use:  # packs\n- adr  # why\n\n# Next\ndata: {}\n",
            "use:  # packs\n- adr  # why\n- base\n\n# Next\ndata: {}\n",
        ),
        ("use:\n  - adr:\n      a: [1]\n# End\n", "use:\n  - adr:\n      a: [1]\n  - base\n# End\n"),
        ("\ufeffuse: [adr]  # é\r\ndata: {}\r\n", "\ufeffuse: [adr, base]  # é\r\ndata: {}\r\n"),
        ("data: {}\r\nuse:\r\n  - adr\r\n", "data: {}\r\nuse:\r\n  - adr\r\n  - base\r\n"),
        ("use:\n  adr: {a: 1}\ndata: {}\n", "use:\n  adr: {a: 1}\n  base:\ndata: {}\n"),
        ("use: [\n  adr,  # why\n]\n", "use: [\n  adr, base,  # why\n]\n"),
    ],
)
def test_the_policy_file_keeps_its_comments_and_layout(before, after):
    assert UseList("p.yaml", before.encode()).with_pack("base").decode() == after
    removed = UseList("p.yaml", after.encode()).without_pack("base").decode()
    assert removed.replace(" ", "") == before.replace(" ", "")


@pytest.mark.parametrize(
    ("path", "text"),
    [("p.yaml", "use: adr\n"), ("p.yaml", "use:\n"), ("p.yaml", "use: []"), ("p.json", '{"data": {}}')],
)
def test_other_shapes_of_use(path, text):
    added = UseList(path, UseList(path, text.encode()).with_pack("base"))
    assert added.names[-1] == "base" and "base" not in UseList(path, added.without_pack("base")).names


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("https://token@example.com/a.git", "https://example.com/a.git"),
        ("https://me:p@ss/word@example.com/a.git?key=1", "https://example.com/a.git"),
        ("ssh://git:secret@example.com/a.git", "ssh://git@example.com/a.git"),
        ("https://example.com/@team/a.git", "https://example.com/@team/a.git"),
        ("git@example.com:org/a.git", "git@example.com:org/a.git"),
    ],
)
def test_the_url_that_is_kept(given, kept):
    assert Remote(given, ".").url == kept


def test_which_tags_are_versions():
    assert version_of("v1.2") == version_of("1.2.0") < version_of("v1.10")
    assert version_of("base-v1.2")[0] == "base-"
    assert [version_of(tag) for tag in ("v1.0-rc1", "v1.0.0-2", "latest")] == [None] * 3
