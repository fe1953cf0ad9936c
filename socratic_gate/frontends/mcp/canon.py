"""The tools that ask the policy's canon, with the arguments and results of socratic-engine's server."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated

from pydantic import Field, PlainValidator, WithJsonSchema

from socratic_gate.errors import GateError
from socratic_gate.evidence.canon.sources import Canon, CanonSource, domains_listing, providers_listing
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.frontends.mcp.workspace import ServedWorkspace
from socratic_gate.gate.layers import NoPolicy
from socratic_gate.tools.eval_tree import standalone as native_trees

ToolData = dict[str, object]
Domain = Annotated[str, Field(description='A domain such as "services", or SOURCE:DOMAIN.')]
Filter = Annotated[ToolData | None, Field(description="The values that a record's fields must equal.")]
# Any JSON value. It is declared as text because the SDK would otherwise decode a text such as "null" or "[1]".
AnyJson = Annotated[str, PlainValidator(lambda given: given), WithJsonSchema({"description": "Any JSON value."})]

_MOST_RECORDS = 200
_MOST_BRIEF_RECORDS = 10


def socratic_canon_query(workspace: ServedWorkspace, domain: Domain, filter: Filter = None) -> ToolData:
    """Call before you assume something about the state of the world. Returns the matching `records` of the policy's
    canon: TRUE and certified if there is one, and otherwise UNKNOWN, with the reason in `evidence`. If
    `evidence.count` is more than you were given, narrow the filter."""
    with policy_canon(workspace) as canon:
        result = _ask(canon, "canon_query", domain=domain, filter=filter or {})
        records = canon.query(domain, filter or {}) if result["certified"] else []
    most = _MOST_BRIEF_RECORDS if workspace.is_brief else _MOST_RECORDS
    return {**result, "records": records[:most]}


def socratic_canon_matches(
    workspace: ServedWorkspace,
    domain: Domain,
    filter: Filter,
    expected: Annotated[ToolData | str, Field(description="The value that each of these fields should have.")],
) -> ToolData:
    """Call to check several fields in canon. TRUE if every matching record has the expected values, FALSE if one
    differs, and UNKNOWN if there is no such record or field."""
    with policy_canon(workspace) as canon:
        return _ask(canon, "canon_matches", domain=domain, filter=filter, expected=expected)


def socratic_canon_field_equals(
    workspace: ServedWorkspace, domain: Domain, filter: Filter, field: str, expected: AnyJson
) -> ToolData:
    """Call to check one field in canon. TRUE if it has the expected value in every matching record, FALSE if one
    differs, and UNKNOWN if there is no such record or field."""
    with policy_canon(workspace) as canon:
        return _ask(canon, "canon_field_equals", domain=domain, filter=filter, field=field, expected=expected)


def socratic_canon_drift(
    workspace: ServedWorkspace, domain: Domain, filter: Filter, declared_field: str, observed_field: str
) -> ToolData:
    """Call to learn whether what was observed is what was declared. TRUE means *no* drift. If it is FALSE,
    `evidence.drift` has the records in which the two fields differ."""
    with policy_canon(workspace) as canon:
        return _ask(canon, "canon_drift", domain=domain, filter=filter, one=declared_field, other=observed_field)


def socratic_canon_domains(workspace: ServedWorkspace) -> ToolData:
    """Call before you query canon, to learn its domains. UNKNOWN means that the list may lack some, because a source
    cannot be read or does not list them."""
    with policy_canon(workspace) as canon:
        listed = [_domains(source) for source in canon.sources.values()]
    evidence = domains_listing([domains or () for domains in listed])
    return _listing("canon_domains", bool(listed) and None not in listed, evidence)


def socratic_canon_providers(workspace: ServedWorkspace) -> ToolData:
    """Call when a canon query is UNKNOWN, to list canon's sources. UNKNOWN means that one is missing, stale, corrupt
    or not trusted, and its `health.last_error` says which."""
    with policy_canon(workspace) as canon:
        are_healthy, evidence = providers_listing([_provider(source) for source in canon.sources.values()])
    return _listing("canon_providers", bool(canon.sources) and are_healthy, evidence)


# These are listed only while the policy has canon, since every tool's description costs the agent context.
ONLY_WITH_CANON = (
    socratic_canon_matches,
    socratic_canon_field_equals,
    socratic_canon_drift,
    socratic_canon_domains,
    socratic_canon_providers,
)


def has_canon(workspace: ServedWorkspace) -> bool:
    try:
        with policy_canon(workspace) as canon:
            return bool(canon.sources)
    except (GateError, OSError):
        return False


@contextmanager
def policy_canon(workspace: ServedWorkspace) -> Iterator[Canon]:
    with ExitStack() as stack:
        try:
            canon = stack.enter_context(workspace.canon())
        except NoPolicy:
            canon = Canon({})
        yield canon


def _ask(canon: Canon, predicate: str, **arguments: object) -> ToolData:
    # Through the context, so that no argument is taken for a `$name` or a tree.
    root = native_trees.compile_tree({"predicate": predicate, "args": [f"${name}" for name in arguments]}, added=False)
    result = root.evaluate(native_trees.Standalone(arguments, canon))
    told, evidence = native_trees.evaluation(result), native_trees.evidence_of(result)
    return {"truth": told["truth"], "certified": told["certified"], "evidence": evidence, "explain": told["explain"]}


def _listing(name: str, is_whole: bool, evidence: ToolData) -> ToolData:
    truth, explain = ("TRUE", "true [✓]") if is_whole else ("UNKNOWN", "unknown [✗]")
    return {"truth": truth, "certified": is_whole, "evidence": evidence, "explain": f"{name} → {explain}"}


def _domains(source: CanonSource) -> list[str] | None:
    try:
        domains = source.store.domains
    except Unknown:
        return None
    return None if domains is None else sorted(domains)


def _provider(source: CanonSource) -> ToolData:
    fault = source.fault()
    return {
        "name": source.name,
        "domains": _domains(source) or [],
        "status": "error" if fault else "active",
        "health": {"healthy": fault is None, "last_error": fault and fault.reason},
    }
