"""The functions that read other tools' files: package manifests, their lockfiles, and GitHub's workflows."""

from __future__ import annotations

from socratic_gate.evidence.facts import Datum, Excerpt, as_kind, excerpt
from socratic_gate.evidence.files import File
from socratic_gate.evidence.plain import as_text, misfit
from socratic_gate.evidence.scope import Scope
from socratic_gate.language.functions import Wording, function
from socratic_gate.language.functions.files import read_file
from socratic_gate.language.objects import Dependency
from socratic_gate.language.values import as_file
from socratic_gate.reads import Reads
from socratic_gate.syntax.workflow_expressions import references

_MANIFESTS = Reads(content=True, any_file=True, paths=True)
_CHANGED_MANIFESTS = _MANIFESTS | Reads(old_version=True, change=True, changed_files=True)


@function(
    "dependencies(manifest: any) -> list of dependency",
    "The packages that a [manifest](data.md#package-manifests) asks for, apart from the repository's own.",
    reads=_MANIFESTS,
    wording=Wording(general_noun="the dependencies of {0}"),
)
def _dependencies(scope: Scope, file: object) -> list[Dependency]:
    from socratic_gate.evidence.packages.manifests import ListedEntry, Manifest

    manifest, found = Manifest(as_file(file), scope.change), []
    fetched = (entry for entry in manifest.listing.entries if entry.is_fetched)
    # Overrides come last, so that `unique` keeps the entry that asks for a package.
    for entry in sorted(fetched, key=lambda entry: entry.is_override):
        key = entry.key.settled() if isinstance(entry.key, Excerpt) else excerpt(entry.key, as_file(file).path)
        dependency = as_kind(Dependency, key.rewritten(str(entry.name), [(len(entry.name), 0, len(key))]))
        dependency.entry = ListedEntry(manifest, entry)
        found.append(dependency)
    return found


@function(
    "package_sources(manifest: any) -> list of text",
    "The registries, addresses, aliases and overrides that a manifest names, each in words.",
    reads=_MANIFESTS,
    wording=Wording(noun="the sources of packages", general_noun="the sources of packages in {0}"),
)
def _package_sources(scope: Scope, file: object) -> list[str]:
    from socratic_gate.evidence.packages.manifests import Manifest

    return list(dict.fromkeys(Manifest(as_file(file), scope.change).listing.sources))


@function(
    "old_package_sources(manifest: any) -> list of text",
    "The same for its old version, with those that the change moves to it from another manifest.",
    reads=_CHANGED_MANIFESTS,
    wording=Wording(noun="the old sources of packages", general_noun="the old sources of packages in {0}"),
)
def _old_package_sources(scope: Scope, file: object) -> list[str]:
    from socratic_gate.evidence.packages.manifests import Manifest

    return Manifest(as_file(file), scope.change).old_sources()


@function(
    "lockfiles_of(manifest: any, names: list) -> list of file",
    "The lockfiles with one of these names that govern a manifest: those beside it, or at the root of its workspace.",
    reads=_MANIFESTS,
    wording=Wording(
        says=("no lockfile governs {0}", "{value} governs {0}"),
        general=("no lockfile governs {0}", "a lockfile governs {0}"),
        general_noun="the lockfiles of {0}",
    ),
)
def _lockfiles_of(scope: Scope, manifest: object, names: list[object]) -> list[File]:
    from socratic_gate.evidence.packages.lockfiles import governing

    paths = governing(scope.change.head, as_file(manifest).path, list(map(as_text, names)))
    return [read_file(scope, path) for path in paths]


@function(
    "locked_changes(manifest: any, lockfile: any) -> list of text",
    "Where the change makes a manifest and its lockfile disagree: dependencies by name, and other fields.",
    reads=_CHANGED_MANIFESTS,
    wording=Wording(
        says=("{1} agrees with {0}", "{0} and {1} disagree on {value}"),
        general=("{1} agrees with {0}", "{1} disagrees with {0}"),
        general_noun="what {0} and {1} disagree on",
    ),
)
def _locked_changes(scope: Scope, manifest: object, lockfile: object) -> list[str]:
    from socratic_gate.evidence.packages.lockfiles import ManifestChange

    return ManifestChange(as_file(manifest), as_file(lockfile), scope.change).unrecorded()


@function(
    "pasted(text: text) -> list of text",
    "The contexts whose text GitHub Actions can paste in for a `${{ }}`, each as a dotted path, with `*` "
    "for an index. One that is only compared or tested is left out.",
    wording=Wording(noun="what is pasted into {first}", general_noun="what is pasted into {0}"),
)
def _pasted(scope: Scope, text: str) -> list[str]:
    found = list(references(text))
    if not isinstance(text, Excerpt):
        return [each.path for each in found]
    written = text.parts((start, end, text[start:end]) for _, start, end in found)
    return [
        part if part == each.path else part.rewritten(each.path, [(len(each.path), 0, len(part))])
        for each, part in zip(found, written, strict=True)
    ]


@function(
    "pasted_from(context: text, workflow: any, step: any) -> list of any",
    "A context in a step's script, and those that reach it through `env`, outputs and matrices. Each has `.context`, "
    "and `.is_copied`, which is false if a script works on the text on its way.",
)
def _pasted_from(scope: Scope, context: str, workflow: object, step: object) -> list[object]:
    from socratic_gate.syntax.workflow_flows import Workflow

    def is_step(each: object) -> bool:
        return isinstance(each, Datum) and isinstance(step, Datum) and each.identity == step.identity

    flows = scope.once((Workflow, id(workflow)), lambda: Workflow(workflow))
    if not (sources := flows.sources(str(context), is_step)):
        raise misfit(step, "a step of that workflow")
    return [each._asdict() for each in sources]
