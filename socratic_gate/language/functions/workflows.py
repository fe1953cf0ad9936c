"""The functions for GitHub's workflows."""

from __future__ import annotations

from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.scope import Scope
from socratic_gate.language.functions import Wording, function
from socratic_gate.syntax.workflow_expressions import references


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
