"""Nothing that ships leaves it open which of two readings it means, whatever the files hold."""

import json
import re

from repos import POLICY, ROOT

from socratic_gate.language.evaluation import ambiguities_of
from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.terms import Arithmetic, Call, Constant, walk, write_term
from socratic_gate.language.trees import Leaf, terms_in
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.packs import pack_names
from socratic_gate.policy.sources import FolderSource, TextSource
from socratic_gate.syntax.regex import has_open_anchor

# On one line, `^` and `$` have one reading. The bare names are items that are lines, or parts of one.
ONE_LINE = r"commit\.(subject|author\.email)|\w+\.(path|name|stem)|line|type|description|each"
# Where these keys are null, what the rule goes on to ask of them is unknown, which is no plain failure.
GUARDS = {"has(file.old_data.version)", "has(chart.old_data.version)", "has(c.resources.limits.memory)"}
GUARDS |= {"has(stage.image)"}
# The fields of code and of an image are no keys in data, and a layer's level and a line's number are numbers.
NOT_DATA = r"has\((i\.\w+|[fp]\.(doc|returns|type)|call\.keywords\.\w+|image\(.*\)\.digest)\)|other > own"
NOT_DATA += r"|heading\.number < last\.number"
# A reader's first rules stay short. If such a file is removed alone they are unknown, which is what they mean.
FIRST_RULES = {'changed("docs/adr/*.md")', 'changed("docs/api/**")'}


def may_be_open(call):
    """A pattern that is put together is open if one of its parts may be."""
    parts = [each for each in walk(call.arguments[1]) if not isinstance(each, Arithmetic)]
    return any(not isinstance(each, Constant) or has_open_anchor(each.value) for each in parts)


def met_by_a_deletion(rule):
    """The leaves that a rule requires, unless it says what it makes of deleted files."""

    def required(node):
        if isinstance(node, Leaf):
            return [node.term]
        parts = node.children[1:] if node.op == "implies" else [] if node.op == "not" else node.children
        return [term for part in parts for term in required(part)]

    says = any(isinstance(term, Call) and term.name == "deleted" for term in terms_in(rule.requirement))
    return [] if says else required(rule.requirement)


def left_open(policy):
    def is_open(term):
        if isinstance(term, Call) and FUNCTIONS[term.name].selects_changed_files:
            return term in demanded
        if isinstance(term, Call) and FUNCTIONS[term.name].occurrences:
            text, pattern = map(write_term, term.arguments)
            return not re.fullmatch(ONE_LINE, text) and "(?-m)" not in pattern and may_be_open(term)
        return write_term(term) not in GUARDS and not re.fullmatch(NOT_DATA, write_term(term))

    demanded = [term for rule in policy.all_rules for term in met_by_a_deletion(rule)]
    terms = (term for rule in policy.all_rules for term in terms_in(rule.tree_or_advice or rule.tree))
    return {write_term(term) for term in terms if ambiguities_of(term) and is_open(term)}


def loaded(text):
    source = TextSource({POLICY: text, ".allowed-signers": ""})
    source.paths = [POLICY]
    return load_policy(source)


def test_the_search_finds_what_is_left_open():
    rule = {"each": "file", "forbid": "has(file.data.a) or matches(file.text, '^a') or file.stem > '9'"}
    assert len(left_open(loaded(json.dumps({"rules": {"r": rule}})))) == 3


def test_the_packs():
    assert left_open(loaded(json.dumps({"use": pack_names()}))) == set()


def test_the_manual():
    pages = [page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md"))]
    blocks = [block for page in pages for block in re.findall(r"(?ms)^```yaml\n(.*?)^```", page)]
    # One block is another tool's configuration.
    policies = [block for block in blocks if re.search("(?m)^rules:", block) and not block.startswith("extends:")]
    assert len(policies) > 50
    assert set().union(*(left_open(loaded(text)) for text in policies)) <= FIRST_RULES
    recipes = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
    assert not any(left_open(loaded(text)) for text in policies if text in recipes)


def test_the_examples():
    folders = [each.parent for each in (*ROOT.glob("examples/*/.socratic-gate"), *ROOT.glob(".socratic-gate"))]
    assert folders and set().union(*(left_open(load_policy(FolderSource(str(each)))) for each in folders)) == set()


def test_what_init_writes(repo):
    sections = ("title-match-regex", "body-match-regex", "author-valid-email", "ignore-by-title", "ignore-by-body")
    repo.commit({".gitlint": "".join(f"[{section}]\nregex=^a$\n" for section in sections)})
    assert repo.gate("init").returncode == 0
    policy = load_policy(FolderSource(str(repo.path)))
    assert "body-match-regex" in {rule.id for rule in policy.rules} and left_open(policy) == set()
