"""The packs `lockfiles` and `dependencies`, through real git."""

import json

from socratic_gate.evidence.packages import manifests


def asking(*names):
    return json.dumps({"dependencies": dict.fromkeys(names, "1")})


def locking(*names):
    packages = {f"node_modules/{name}": {"version": "1.0.0"} for name in names}
    return json.dumps({"packages": {"": json.loads(asking(*names)), **packages}}, indent=2)


def messages(repo, files):
    repo.git("switch", "-q", "-C", "work", "main")
    repo.commit(files)
    return [each["message"] for each in repo.report("--range", "main..work")["findings"]]


def test_only_the_manifests_that_may_name_a_package_are_read(repo, monkeypatch):
    repo.policy("use: [dependencies]", {f"p{n}/package.json": asking(f"lib{n}") for n in range(20)})
    read, listing_of = set(), manifests.listing_of
    monkeypatch.setattr(manifests, "listing_of", lambda each, files: read.add(each.path) or listing_of(each, files))
    assert messages(repo, {"p0/package.json": asking("lib0", "lib7", "lib-7")}) == ["lib-7 is a new dependency"]
    assert read == {"p0/package.json", "p7/package.json"}
    repo.git("switch", "-q", "main")
    repo.commit({"p7/package.json": asking()})
    assert messages(repo, {"p0/package.json": asking("lib0", "lib7")}) == ["lib7 is a new dependency"]


def test_a_project_that_moves_takes_its_old_disagreement_along(repo):
    files = {"package.json": asking("a", "b"), "package-lock.json": locking("a")}
    repo.policy("use: [lockfiles]", {f"old/{name}": text for name, text in files.items()})
    moved = {f"old/{name}": None for name in files} | {f"new/{name}": text for name, text in files.items()}
    assert messages(repo, moved) == []


def test_files_saved_on_windows_read_alike(repo):
    def saved(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    lock = "lockfileVersion: '9.0'\nimporters:\n  .: {dependencies: {a: {specifier: '1'}}}\npackages:\n  a@1: {}\n"
    repo.policy("use: [lockfiles]", {"package.json": asking(), "pnpm-lock.yaml": "lockfileVersion: '9.0'\n"})
    found = messages(repo, {"package.json": saved(asking("a", "b")), "pnpm-lock.yaml": saved(lock)})
    assert found == ["pnpm-lock.yaml does not follow package.json: b"]


def test_a_finding_points_at_the_package_in_each_kind_of_manifest(repo):
    repo.policy("use: [dependencies]", {"requirements.txt": "old>=2\n"})
    artifact = "<groupId>g</groupId>\n<artifactId>a</artifactId>"
    repo.stage(
        {
            "pom.xml": f"<project><dependencies><dependency>{artifact}</dependency></dependencies></project>",
            "setup.cfg": "[options]\r\ninstall_requires =\r\n    # Web\r\n    b>=1; os_name == 'nt'\r\n",
            "setup.py": "setup(\n    extras_require={'é': ['c']},\n)\n",
            "requirements.txt": "old\n",
        }
    )
    assert sorted(
        (each["path"], each["line"], each["column"], each["message"]) for each in repo.check()["findings"]
    ) == [
        ("pom.xml", 2, 13, "g:a is a new dependency"),
        ("requirements.txt", 1, 1, "old goes down from >=2 to any version"),
        ("setup.cfg", 4, 5, "b is a new dependency"),
        ("setup.py", 2, 28, "c is a new dependency"),
    ]
