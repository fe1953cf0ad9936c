"""The functions on Terraform's blocks and the names of images."""

from __future__ import annotations

from collections.abc import Iterator

from socratic_gate.evidence.data.values import DataMapping, DataValue, gathered
from socratic_gate.evidence.facts import Excerpt, ValueKind
from socratic_gate.evidence.images import Image
from socratic_gate.evidence.plain import as_text, kind_of, misfit
from socratic_gate.evidence.scope import Scope
from socratic_gate.language.functions import Wording, function
from socratic_gate.language.values import as_excerpt
from socratic_gate.syntax.globs import check_glob, compile_globs
from socratic_gate.syntax.nodes import Block


def _from_hcl(value: object) -> DataMapping:
    if not isinstance(value, DataMapping) or not value.address.origin.parsed.is_hcl:
        raise misfit(value, "a block or a file of HCL", "give it one block, or the data of a .tf, .tfvars or .hcl file")
    return value


def _is_like(name: str, globs: object) -> bool:
    # A label is no path, so a slash in it is a character like any other.
    patterns = [as_text(each).replace("/", "\u2215") for each in (globs if isinstance(globs, list) else [globs])]
    for pattern in patterns:
        check_glob(pattern)
    return bool(compile_globs(tuple(patterns), exact=True).match(name.replace("/", "\u2215")))


@function(
    "blocks(value: any, *type_and_labels: any) -> list of any",
    "The [HCL](data.md#terraform-and-other-hcl) blocks directly in it whose type and first labels match these globs.",
    wording=Wording(general_noun="the {1} blocks in {0}"),
)
def _blocks(scope: Scope, value: object, type: object, *labels: object) -> list[object]:
    holder = _from_hcl(value)
    found = [
        block
        for block in _of_type(holder, type, bool(labels))
        if len(block.labels) >= len(labels) and all(map(_is_like, block.labels, labels))
    ]
    found.sort(key=lambda block: block.address.node().start)
    return gathered([(block.bare, block.address) for block in found], holder.address)


def _of_type(holder: DataMapping, type: object, needs_labels: bool) -> Iterator[DataMapping]:
    for name in holder:
        is_dynamic = name == "dynamic" != type
        if not (is_dynamic or _is_like(name, type)):
            continue
        value = holder[name]
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, DataValue) and kind_of(item) == ValueKind.EXPRESSION and not needs_labels:
                item.refuse_unknowns()
            elif not isinstance(item, DataMapping) or item is value:
                continue
            elif not is_dynamic:
                yield item
            elif item.labels and _is_like(item.labels[0], type):
                if needs_labels and "labels" in item:
                    raise item.unknown("invalid", "works out the labels of its blocks")
                yield from _of_type(item, "content", False)


@function("labels(block: any) -> list of text", "The labels of an HCL block, such as a resource's type and name.")
def _labels(scope: Scope, block: object) -> list[Excerpt]:
    address = _from_hcl(block).address
    node = address.node()
    return list(map(address.origin.scalar, node.labels)) if isinstance(node, Block) else []


@function(
    "image(text: text) -> image",
    "The parts of a container image's name. One that a variable may decide is unknown.",
    wording=Wording(noun="the image {values[0]}", general_noun="the image {0}"),
)
def _image(scope: Scope, text: str) -> Image:
    return Image(as_excerpt(text))
