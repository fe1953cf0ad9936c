"""Random conditions, and the small repository that they are about.

GRAMMAR lists the ways to write a value of each type, and `<type>` in one is a hole. A way with no hole
can end an expression.
"""

import json
import re
from datetime import date, timedelta

from oracle.expressions import MALFORMED, Document, File, Scope

TODAY = date(2026, 3, 4)
DATA = {"limit": 3, "word": "ab", "yes": True, "words": ["a", "ab", "B"], "counts": [1, 2, 3], "map": {"a": 1, "b": 2}}
DATA["globs"] = ["notes/**", "!**/1.md"]
DEFINITIONS = {"is_open": 'doc.state == "open"', "is_big": "doc.count > data.limit"}
INTEGER = {"type": "integer"}
TYPES = {
    "note": {
        "paths": "notes/*.md",
        "id": "id",
        "fields": {
            **dict.fromkeys(("id", "count", "next", "owner"), INTEGER),
            "ratio": {"type": "number"},
            "done": {"type": "boolean"},
            "due-date": {"type": "date"},
            "see": {**INTEGER, "list": True},
        },
    },
    "person": {"paths": "people/*.md", "id": "id", "fields": {"id": INTEGER, "count": INTEGER}},
}

# Each field is missing from some note, and each typed one is malformed in some note. `odd` has a type in each.
OLD_NOTES = {
    "notes/1.md": {"id": 1, "state": "draft", "count": 1, "tags": ["a"], "title": "ab"},
    "notes/2.md": {"id": 2, "state": "open", "count": MALFORMED},
    "notes/three.md": {"id": 3, "title": "a/b/c", "tags": ["c", "a"], "next": 3, "see": [], "owner": 2, "done": False},
}
NOTES = {
    "notes/1.md": {"id": 1, "State": "open", "count": 3, "ratio": 1.5, "done": True, "due-date": date(2026, 3, 1)}
    | {"next": 2, "title": "ab", "tags": ["a", "b", "a"], "see": [2, 3], "owner": 1, "code": "010", "flag": "Off"}
    | {"odd": "2026-03-04", "meta": {"a": "x", "Long Name": "2"}},
    "notes/2.md": {"id": 2, "state": "closed", "count": 0, "ratio": -2.25, "done": False, "due-date": TODAY}
    | {"next": 1, "title": "É 😀b", "tags": [], "see": [4, 9], "owner": 7, "code": "2", "flag": "on"}
    | {"odd": ["a", "1"], "meta": {"b": "y"}},
    "notes/3.md": {**OLD_NOTES["notes/three.md"], "count": 4, "odd": {"a": "b"}},
    "notes/4.md": {"id": 4, "state": "open", "title": "", "code": "x(", "tags": ["B"], "next": 9, "count": 2}
    | dict.fromkeys(("ratio", "done", "due-date", "owner"), MALFORMED),
}
PEOPLE = {
    "people/ann.md": {"id": 1, "title": "a", "count": 2, "tags": ["a", "c"]},
    "people/bo.md": {"id": 2, "title": "ab", "tags": ["b"]},
}


def written(value):
    if isinstance(value, date):
        return value.isoformat()
    return "rubbish" if value is MALFORMED else json.dumps(value, ensure_ascii=False)


def texts_of(documents):
    def text(fields):
        header = "".join(f"{name}: {written(value)}\n" for name, value in fields.items())
        return f"---\n{header}---\nThe body of number {fields['id']}.\n"

    return {path: text(fields) for path, fields in documents.items()}


UNTOUCHED = {**texts_of(PEOPLE), "README.md": "read me\n", "Readme.md": "me too\n", "a/b/c": "deep\n"}
BEFORE = {**UNTOUCHED, **texts_of(OLD_NOTES), "src/a.py": "one\ntwo\n", "src/gone.py": "gone\n", "src/m.txt": "moved\n"}
AFTER = {**UNTOUCHED, **texts_of(NOTES), "src/a.py": "one\nab\n3\n", "src/.new": "", "lib/m.txt": "moved\n"}
RENAMED_FROM = {"lib/m.txt": "src/m.txt", "notes/3.md": "notes/three.md"}


def changed_files():
    for path in sorted({*BEFORE, *AFTER} - {*UNTOUCHED, *RENAMED_FROM.values()}):
        old_path = RENAMED_FROM.get(path, path if path in BEFORE else None)
        status = "deleted" if path not in AFTER else {None: "added", path: "modified"}.get(old_path, "renamed")
        yield File(path, status, old_path, AFTER.get(path, ""), BEFORE.get(old_path, ""))


def scopes():
    """What a rule sees on each note, by its path. A new note has no `old`."""
    files = list(changed_files())
    documents = {
        name: [Document(*each) for each in sorted(found.items())]
        for name, found in (("note", NOTES), ("person", PEOPLE))
    }
    found = {}
    for document in documents["note"]:
        file = next(file for file in files if file.path == document.path)
        names = {"doc": document, "file": file, "files": files, "data": DATA, "today": TODAY, "gate": "commit"}
        if file.old_path:
            names["old"] = Document(file.old_path, OLD_NOTES[file.old_path])
        found[file.path] = Scope(names, files, sorted(AFTER), documents, DEFINITIONS)
    return found


def ways(text):
    return [way.strip() for way in re.split(r"\n| ; ", text.strip())]


GRAMMAR = {
    "boolean": ways("""
        true ; false ; doc.done ; data.yes ; <document>.done
        (<truth> and <truth>) ; (<truth> or <truth>) ; (not <truth>)
        (<truth> and <truth> and <truth>) ; (<truth> or <truth> or <truth>)
        (<number> <compare> <number>) ; (<text> <compare> <text>) ; (<date> <compare> <date>)
        (<duration> <compare> <duration>) ; (<boolean> <equals> <boolean>) ; (<file> <equals> <path>)
        (<texts> <equals> <texts>) ; (<numbers> <equals> <numbers>) ; (<any> <compare> <any>)
        (<number> <compare> <number> <compare> <number>) ; (<text> <compare> <text> <in> <texts>)
        (<text> <in> <text>) ; (<text> <in> <texts>) ; (<number> <in> <numbers>) ; (<path> <in> <files>)
        (<key> <in> <mapping>) ; (<key> <in> <document>) ; (<any> <in> [<any>, <any>])
        has(<any>) ; has(<any>) ; get(<boolean>, <boolean>)
        starts_with(<text>, <text>) ; starts_with(<text>, <text>, <text>) ; ends_with(<text>, <text>, <text>)
        ends_with(<text>, <texts>) ; matches(<text>, <regex>) ; glob(<path>, <globs>) ; exists(<path>)
    """),
    # A definition is a condition, and cannot stand where a value is needed.
    "condition": ways("<truth> ; <truth> ; <truth> ; <boolean> ; is_open or <truth> ; <truth> and not is_big"),
    "truth": ways("<boolean> ; <boolean> ; <boolean> ; <boolean> ; <filled>"),
    # The loader refuses a constant text or list as a condition.
    "filled": ways(
        "doc.title ; doc.flag ; doc.tags ; lower(<text>) ; unique(<texts>) ; <lines> ; <files> ; <documents>"
    ),
    "number": ways("""
        0 ; 1 ; 2 ; 3 ; 1.5 ; doc.id ; doc.count ; doc.ratio ; doc.owner ; old.count ; data.limit ; data.map.b
        (<number> + <number>) ; (<number> - <number>) ; (-<number>) ; <numbers>[<index>]
        data.map["a"] ; data.map[lower(<key>)] ; [<number>, <number>][<index>]
        len(<text>) ; len(<texts>) ; len(<files>) ; len(<documents>) ; len(<mapping>) ; utf16_len(<text>)
        number(<text>) ; number(doc.code) ; number(text(<number>)) ; get(<number>, <number>)
        <document>.id ; <document>.count ; <file>.size ; <lines>[<index>].number
    """),
    "index": ways("0 ; 0 ; 1 ; 2 ; -1 ; -2 ; 5 ; doc.count ; doc.id ; (<index> - 1) ; len(<texts>)"),
    "text": ways(r"""
        "" ; "a" ; "ab" ; "B" ; "open" ; "2" ; "a\nb" ; "\u00e9" ; 'a"b' ; data.word ; gate
        doc.state ; doc.title ; doc.TITLE ; doc["code"] ; doc.missing ; old.state ; doc.meta.a ; doc.meta.long_name
        (<text> + <text>) ; <text>[<index>] ; <text>[<index>:] ; <text>[:<index>] ; <text>[<index>:<index>]
        <texts>[<index>] ; <lines>[<index>].text ; <document>.title ; <document>[<text-key>] ; <path>
        lower(<text>) ; upper(<text>) ; text(<number>) ; text(<date>) ; text(<boolean>) ; get(<text>, <text>)
        trim(<text>) ; replace(<text>, <text>, <text>) ; join(split(<text>, <text>), <text>)
        <file>.name ; <file>.stem ; <file>.dir ; <file>.status ; <file>.text ; <file>.old_text
    """),
    "path": ways("""
        "notes/1.md" ; "notes" ; "note" ; "src/gone.py" ; "src/m.txt" ; "lib/m.txt" ; "a/b" ; "readme.md" ; "src/.new"
        file.path ; file.old_path ; sibling("2.md") ; sibling("../a/b/c") ; sibling("9.md")
        <file>.path ; <file>.old_path ; ("notes/" + text(<index>) + ".md")
    """),
    "date": ways("""
        today ; doc.due_date ; doc["Due Date"] ; date("2026-03-02") ; date("1 March 2026") ; date(doc.odd)
        date("04.03.2026", "%d.%m.%Y") ; date(text(<date>)) ; <document>.due_date ; get(<date>, <date>)
        (<date> + <duration>) ; (<duration> + <date>) ; (<date> - <duration>)
    """),
    "duration": ways("""
        days(1) ; days(3) ; days(<index>) ; (<date> - <date>) ; (<duration> + <duration>) ; (<duration> - <duration>)
    """),
    "texts": ways("""
        [] ; ["a", "b"] ; doc.tags ; old.tags ; data.words ; [<text>] ; [<text>, <text>] ; (<texts> + <texts>)
        <texts>[<index>:] ; <texts>[:<index>] ; <lines> ; <document>.tags ; unique(<texts>) ; get(<texts>, <texts>)
        keys(<mapping>) ; folders(<path>) ; spellings(<path>) ; pluck(<documents>, "tags") ; pluck(<documents>, "title")
    """),
    "lines": ways("""
        file.added_lines ; file.removed_lines ; lines(file.text) ; lines(<text>) ; <file>.added_lines
        <file>.removed_lines ; find_all(<text>, <regex>) ; find_all(<file>.text, <regex>)
    """),
    "numbers": ways("""
        [1, 2] ; doc.see ; data.counts ; [<number>, <number>] ; (<numbers> + <numbers>) ; unique(<numbers>)
        <numbers>[<index>:<index>] ; pluck(<documents>, "id") ; pluck(<documents>, "count") ; pluck(<documents>, "see")
        pluck(<documents>, "owner")
    """),
    "mapping": ways("doc.meta ; data.map ; <document>.meta"),
    "file": ways("file ; file ; files[<index>] ; <files>[<index>]"),
    "files": ways("""
        files ; changed(<globs>) ; added(<globs>) ; deleted(<globs>) ; modified(<globs>) ; renamed(<globs>)
        <files>[<index>:]
    """),
    "document": ways("""
        doc ; old ; lookup("note", doc.next) ; lookup("person", doc.owner) ; lookup("note", file.stem)
        lookup("note", doc.code) ; lookup("note", <index>) ; lookup("person", <index>) ; <documents>[<index>]
        lookup("note", <document>.next)
    """),
    "documents": ways("""
        documents("note") ; documents("person") ; follow("note", doc.id, "next") ; follow("note", <index>, "next")
        follow("note", <index>, "see") ; where(<documents>, "tags", <text>) ; where(<documents>, "count", <number>)
        where(<documents>, "state", "open") ; where(<documents>, "see", <index>) ; <documents>[<index>:]
    """),
    "any": ways("<boolean> ; <number> ; <number> ; <text> ; <text> ; <date> ; <texts> ; <numbers> ; <document>.odd"),
    # What the loader cannot know the type of, so that it may stand in any hole.
    "untyped": ways("doc.odd ; doc.odd ; doc.missing ; doc.tags ; doc.title ; doc.meta ; doc.count ; doc.done"),
}

# Holes that are filled with one of these as it stands.
WORDS = {
    "compare": ["==", "!=", "<", "<=", ">", ">="],
    "equals": ["==", "!="],
    "in": ["in", "not in"],
    "key": ['"a"', '"b"', '"state"', '"tags"', '"title"', '"none"'],
    "text-key": ['"title"', '"STATE"', '"none"', '("co" + "de")'],
    "regex": ['"a"', '"^a"', '"b$"', r'"\d+"', '"(?m)^(t)[a-z]+"', '"[a-c]{2}"', r'"id: (\d)"', r'"\bb"', "doc.code"],
    "globs": ways("""
        "**" ; "*" ; "notes/*.md" ; "src/*" ; "lib/**" ; "**/*.{py,txt}" ; "notes/?.md" ; "notes/[12].md" ; "none/**"
        "**", "!notes/**" ; "src/**", "!**/*.py", "src/a.py" ; "notes/t*" ; data.globs
    """),
}
# One value of each type, an absent one and an invalid one. Each operator is tried on every pair of them.
OPERANDS = ways('doc.id ; doc.title ; data.yes ; doc.tags ; today ; days(1) ; doc.meta ; doc.missing ; number("x")')
OPERATORS = ["+", "-", "==", "<", "in", "or"]
ITEMS = {"texts": "text", "lines": "text", "numbers": "number", "files": "file", "documents": "document"}
HOLE = re.compile(r"<([a-z-]+)>")
ILL_TYPED = 0.08


class Generator:
    """`used` gathers the lines of the grammar that it has drawn."""

    def __init__(self, random):
        self.random = random
        self.used = set()

    def expression(self, type_name, depth, variables=()):
        """`variables` are the loop variables in scope, each as (name, type)."""
        if type_name in WORDS:
            return self.random.choice(WORDS[type_name])
        names = [name for name, its_type in variables if its_type == type_name]
        if names and self.random.random() < 0.6:
            return self.random.choice(names)
        if self.random.random() < ILL_TYPED:
            type_name = "untyped"
        last = [way for way in GRAMMAR[type_name] if not HOLE.search(way)]
        way = self.random.choice(last if last and depth <= 0 else GRAMMAR[type_name])
        return self.filled(way, depth if HOLE.fullmatch(way) else depth - 1, variables)

    def filled(self, way, depth, variables=()):
        self.used.add(way)
        return HOLE.sub(lambda hole: self.expression(hole[1], depth, variables), way)

    def condition(self, depth, variables=()):
        def inner():
            return self.condition(depth - 1, variables)

        def several():
            return [inner() for _ in range(self.random.randint(2, 3))]

        def loop(word):
            items, name = self.random.choice(sorted(ITEMS)), f"item{len(variables)}"
            inside = (*variables, (name, ITEMS[items]))
            return {word: name, "in": self.expression(items, 1, variables), "holds": self.condition(depth - 1, inside)}

        if depth <= 0:
            return self.expression("condition", 2, variables)
        forms = [
            *(lambda word=word: {word: several()} for word in ("all", "any", "exactly_one", "agree")),
            *(lambda word=word: loop(word) for word in ("every", "some") * 3),
            lambda: {"not": inner()},
            lambda: {"if": inner(), "then": inner()},
            lambda: {"at_least": 2, "of": several()},
        ]
        return self.random.choice(forms)()


def literal(value):
    """An expression that equals the value, or None if it cannot be written."""
    if isinstance(value, list):
        items = [literal(item) for item in value]
        return None if None in items else f"[{', '.join(items)}]"
    if isinstance(value, date):
        return f'date("{value}")'
    if isinstance(value, timedelta):
        return f"days({value.days})"
    if isinstance(value, Document | dict):
        return None
    return json.dumps(value.path if isinstance(value, File) else value, ensure_ascii=False)
