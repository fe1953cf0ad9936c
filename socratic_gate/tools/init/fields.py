"""What the values of each field have in common: a type, a set, being the id, or naming other documents."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from functools import partial

from socratic_gate.evidence.documents.types import BadValue, Field
from socratic_gate.tools.init.draft import Question, mostly, nearly_all
from socratic_gate.tools.init.folders import DraftType, FieldSpec, number_in, own_names

_DATE_FORMATS = (
    *("%Y-%m-%d", "%d-%b-%Y", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y"),
    *("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y"),
)
_MOST_VALUES = 12
_SAMPLE = 300
_ID_NAME = re.compile(r"(^|_)(id|uid|uuid|number|num|no|identifier)$|^(key|slug|code)$")
_LINK_NAME = re.compile(
    r"requir|replac|super[sc]ed|depend|relat|see_?also|parent|block|obsolet|updates|updated_by|extend|amend|follow"
    r"|implements|(^|_)ref(s|erences?|ines)?$|successor|predecessor|duplicate|builds_on|based_on|links"
)
_COUNT_NAME = re.compile(r"priorit|weight|order|position|rank|rating|level|size|points|count|year|time|minutes|issue")
# Sets that grow with the project, however few their members today.
_OPEN_NAME = re.compile(
    r"author|owner|editor|review|decider|maker|sponsor|delegate|assignee|champion|contact|consulted|informed"
    r"|approver|manager|(^|_)(sig|team)s?$|(^|_)tag|keyword|label|title|name|desc|summary|image|series|version|release|milestone|_by$"
)


class ObservedField:
    """One field across the documents of a type."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.spellings: Counter[str] = Counter()
        self.values: dict[str, object] = {}

    @property
    def name(self) -> str:
        return self.spellings.most_common(1)[0][0]

    @property
    def is_list(self) -> bool:
        return any(isinstance(value, list) for value in self.values.values())

    def items(self, cut: bool = False) -> list[str]:
        """Every single value; none if there are mappings among them."""
        found: list[object] = []
        for value in self.values.values():
            found += value if isinstance(value, list) else value.split(",") if cut and type(value) is str else [value]
        texts = [item.strip() for item in found if type(item) is str]
        return [text for text in texts if text] if len(texts) == len(found) else []


def fields_of(doctype: DraftType) -> list[ObservedField]:
    fields: dict[str, ObservedField] = {}
    for path, header in doctype.headers.items():
        for key, value in header.fields.items():
            name = header.names[key]
            if value and str(value).strip() and name.strip() and (key == "status" or key not in header.prose):
                field = fields.get(key) or fields.setdefault(key, ObservedField(key))
                field.spellings[name] += 1
                field.values[path] = value
    return list(fields.values())


def without(paths: Collection[str], field: ObservedField) -> ObservedField:
    rest = ObservedField(field.key)
    rest.spellings = field.spellings
    rest.values = {path: value for path, value in field.values.items() if path not in paths}
    return rest


def describe(doctype: DraftType, field: ObservedField, questions: list[Question]) -> None:
    spec = doctype.fields.setdefault(field.name, {})
    items = field.items(cut=field.is_list)
    if field.is_list and items:
        spec["list"] = True
    if len(items) >= 2 and "version" not in field.key and (form := _form(items)):
        if _is_content(doctype) and form.get("date_format") == _DATE_FORMATS[0]:
            # Site generators take a time of day too, and write one themselves.
            return
        spec.update(form)
    elif items and not _OPEN_NAME.search(field.key):
        _offer_set(doctype, field, questions)


def _is_content(doctype: DraftType) -> bool:
    """Whether these are a site's pages, whose writers keep to no process."""
    return "id" not in doctype.spec and "lifecycle" not in doctype.spec


def _fit(items: list[str], spec: dict[str, object]) -> int:
    reader, count = Field.from_keys("", spec), 0
    for item in items:
        try:
            reader.convert(item)
            count += 1
        except BadValue:
            pass
    return count


def _form(items: list[str]) -> FieldSpec | None:
    sample = items[:: len(items) // _SAMPLE + 1]
    for type in ("integer", "number", "boolean", "url", "email"):
        fit = _fit(sample, {"type": type})
        if nearly_all(fit, len(sample)) and (type != "integer" or fit == _fit(sample, {"type": "number"})):
            return {"type": type}
    fits = {format: _fit(sample, {"type": "date", "date_format": [format]}) for format in _DATE_FORMATS}
    best, any_form = max(fits, key=lambda format: fits[format]), _fit(sample, {"type": "date"})
    if nearly_all(fits[best], len(sample)):
        return {"type": "date", "date_format": best}
    return {"type": "date"} if nearly_all(any_form, len(sample)) else None


def without_typos(counts: Counter[str], real: Collection[str] = ()) -> list[str]:
    """The values, commonest first, less those that are a slip for a commoner one. `real` words are never slips."""
    kept: dict[str, str] = {}
    for value in sorted(counts, key=lambda value: (value.casefold() not in real, -counts[value], value)):
        folded = value.casefold()
        near = get_close_matches(folded, kept, 1, 0.8) if folded not in real else []
        is_rare = bool(near) and counts[value] <= max(1, counts[kept[near[0]]] / 5)
        is_own_word = re.search(r"\d|^(un|in|non)", folded)
        if folded not in kept and not (is_rare and not is_own_word):
            kept[folded] = value
    return sorted(kept.values(), key=lambda value: -counts[value])


def _offer_set(doctype: DraftType, field: ObservedField, questions: list[Question]) -> None:
    whole, cut = Counter(field.items()), Counter(field.items(cut=True))
    is_list = field.is_list or len(cut) < len(whole)
    counts = cut if is_list else whole
    if len(counts) > 2 * _MOST_VALUES or any(len(value) > 30 or not value.isprintable() for value in counts):
        return
    if any("](" in value or "://" in value for value in counts):
        return
    values, total = without_typos(counts), counts.total()
    if not 2 <= len(values) <= _MOST_VALUES or total < max(6, 2 * len(values)):
        return
    spec: FieldSpec = {"list": True, "one_of": sorted(values)} if is_list else {"one_of": sorted(values)}
    accept = partial(doctype.fields[field.name].update, spec)
    # Where many values were seen only once, more are likely to come.
    seen_once = sum(counts[value] == 1 for value in values)
    if total >= 20 and seen_once <= (0 if _is_content(doctype) else total / 50):
        accept()
    else:
        text = f"Is the {field.name} of each {doctype.name} always one of {', '.join(sorted(values))}?"
        is_likely = not _is_content(doctype) and total >= 3 * len(values) and seen_once <= total / 20
        questions.append(Question(text, is_likely, accept, 4))


def describe_id(doctype: DraftType, fields: list[ObservedField], has_status: bool) -> ObservedField | None:
    """Name the id: a field, or else the number in each document's name. Gives its values."""
    names = own_names(doctype.headers)
    numbers = {path: number for path, name in names.items() if (number := number_in(name))}
    # Short numbers without a status only put a guide's pages in order.
    is_numbered = mostly(len(numbers), len(names)) and (has_status or min(map(len, numbers.values())) >= 3)
    is_numbered = is_numbered and len({int(number) for number in numbers.values()}) >= 0.75 * len(numbers)
    scores = [_id_score(doctype, field, names) for field in fields]
    best = max(scores, default=0)
    spec: FieldSpec = {"required": True}
    if best > (1 if is_numbered else 0):
        id = fields.pop(scores.index(best))
        if mostly(sum(item.isdecimal() for item in id.items()), len(id.values)):
            spec["type"] = "integer"
        elif is_numbered and mostly(sum("](" in item for item in id.items()), len(id.values)):
            # In "[SE-0012](0012-name.md)", two documents with one number would still differ.
            spec.update({"extract": "([0-9]+)", "type": "integer"})
            id.values = dict(numbers)
    elif is_numbered:
        taken = {field.key for field in fields}
        id = ObservedField(next(key for key in ("number", "id", "file_number") if key not in taken))
        id.spellings[id.key] = 1
        id.values = {path: number.lstrip("0") for path, number in numbers.items()}
        # Where numbers are those of pull requests, they have gaps, and 0000 stands for one that is yet to be given.
        counted = sorted(map(int, numbers.values()))
        starts_at_zero = counted.count(0) == 1 and counted[-1] < 2 * len(counted)
        spec = _number_from_path({path: names[path] for path in numbers}, starts_at_zero)
    else:
        return None
    doctype.spec["id"], doctype.fields[id.name] = id.name, spec
    return id


def _number_from_path(names: dict[str, str], starts_at_zero: bool) -> FieldSpec:
    """A proposal is often numbered 0000, or not at all, until it is merged. Its whole name is its id till then."""
    prefixes = sorted({re.split("[0-9]", name)[0] for name in names.values()} - {""})
    before = f"(?:{'|'.join(prefixes)})?" if prefixes else ""
    is_folder = any(not path.rpartition("/")[2].startswith(name) for path, name in names.items())
    number = "[0-9]+|^.+" if starts_at_zero else "[1-9][0-9]*|.+"
    return {"from_path": "([^/]+)/[^/]+$" if is_folder else "([^/]+)$", "extract": f"^{before}0*({number})"}


def _id_score(doctype: DraftType, field: ObservedField, names: dict[str, str]) -> int:
    items = field.items()
    if field.is_list or field.key in ("title", "status") or _COUNT_NAME.search(field.key):
        return 0
    if not mostly(len(items), len(names)) or not mostly(sum(" " not in item for item in items), len(items)):
        return 0
    has_digits = mostly(sum(any(map(str.isdecimal, item)) for item in items), len(items))
    # A word that is used twice, as a page's id in two sections of a site, was never meant to be unique.
    if len(set(items)) < (0.8 if has_digits else 1) * len(items) or (_form(items) or {}).get("type") == "date":
        return 0
    in_name = mostly(sum(_is_named(names[path], str(value)) for path, value in field.values.items()), len(items))
    is_called_so = field.key == doctype.name or bool(_ID_NAME.search(field.key))
    return (4 if field.key == "id" else 2 if is_called_so else 0) + (1 if in_name else 0)


def _is_named(name: str, value: str) -> bool:
    if value.isdecimal():
        return value.lstrip("0") in [digits.lstrip("0") for digits in re.findall(r"\d+", name)]
    return value.casefold() in name.casefold()


def link(
    doctype: DraftType, field: ObservedField, ids: dict[DraftType, ObservedField], questions: list[Question]
) -> bool:
    """Whether the field is taken for, or may be, a reference to the documents of some type."""
    items = field.items(cut=True)
    readings = [reading for target in ids for reading in _readings(items, target, ids[target])]
    if not readings:
        return False

    def merit(reading: tuple[int, DraftType, FieldSpec]) -> tuple[bool, int, bool]:
        found, target, _ = reading
        return target.name in f"{field.key} {items[0].casefold()}", found, target is doctype

    found, target, spec = max(readings, key=merit)
    reference: FieldSpec = {"list": True, **spec, "refers_to": target.name}
    accept = partial(doctype.fields[field.name].update, reference)
    is_called_so = bool(_LINK_NAME.search(field.key)) or target.name in re.split("s?_|s$", field.key)
    is_plain_number = spec == {"type": "integer"}
    if (is_called_so and mostly(found, len(items))) or (nearly_all(found, len(items)) and not is_plain_number):
        # A field that only repeats the document's own id refers to nothing.
        if target is doctype and all(ids[doctype].values.get(path) == value for path, value in field.values.items()):
            return False
        accept()
        return True
    if mostly(found, len(items)) and len(set(items)) >= 3 and not _COUNT_NAME.search(field.key):
        # Small numbers can match ids by chance. That is less likely in a list, or in a field that few documents have.
        is_likely = len(items) > len(field.values) or len(field.values) < len(doctype.headers) / 2
        text = f"Does the {field.name} of each {doctype.name} name a {target.name}?"
        questions.append(Question(text, is_likely, accept, 3))
    return False


def _readings(items: list[str], target: DraftType, id: ObservedField) -> Iterator[tuple[int, DraftType, FieldSpec]]:
    """Each way to read the items as ids of `target`, with how many of them it finds."""
    known = set(id.items())
    if target.fields[id.name].get("type") != "integer" and "from_path" not in target.fields[id.name]:
        if found := sum(item in known for item in items):
            yield found, target, {}
        return
    numbers = {item.lstrip("0") for item in known}
    if found := sum(item.isdecimal() and item.lstrip("0") in numbers for item in items):
        yield found, target, {"type": "integer"}
    form = re.compile(rf"(?i)(?:{re.escape(target.name)}[-_ ]?|#)?(\d+)")
    written = [match[1] for item in items if (match := form.fullmatch(item))]
    if (prefixed := sum(digits.lstrip("0") in numbers for digits in written)) > found:
        yield prefixed, target, {"extract": "([0-9]+)", "type": "integer"}
