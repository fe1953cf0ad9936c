"""The shapes that secrets have, as their issuers describe them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from socratic_gate.structs import NamedTuple

_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_END = r"(?![A-Za-z0-9])"
# Between the lines of a key, as in a file of its own, a string in code, or JSON.
_BREAK = r"""(?:[\s"'`+,#>]|\\[nr]?)"""


class SecretShape(NamedTuple):
    name: str
    # A text that holds none of these is not searched.
    marks: tuple[str, ...]
    # Its one group is the part to hide.
    pattern: str


def _token(name: str, prefixes: str, rest: str) -> SecretShape:
    marks = tuple(prefixes.split())
    return SecretShape(name, marks, f"{_START}(?:{'|'.join(map(re.escape, marks))})({rest}){_END}")


_GITLAB = "glpat- gloas- gldt- glrt- glrtr- glcbt- glptt- glft- glimt- glagent- glsoat- glffct- glwt-"
_KEY_LINES = rf"[A-Za-z0-9+/]{{40,}}(?:{_BREAK}{{0,40}}+[A-Za-z0-9+/=]{{16,}})*+(?:{_BREAK}{{0,40}}+[\w+/]*=+)?"
_KEY_HEADERS = rf"(?:{_BREAK}*+(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+)*+{_BREAK}*+"
_URL = SecretShape("a password in a URL", ("://",), r"""://[^\s/:@"'<>]{0,200}+:([^\s/@"'<>]{1,200}+)@""")
# Fixtures and manuals are full of these, and most have expired, so they are hidden but not reported.
_JWT = _token("a JSON web token", "eyJ", r"[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{16,}")
SHAPES = (
    SecretShape(
        "a private key",
        ("PRIVATE KEY",),
        rf"BEGIN [A-Z0-9 ]{{0,20}}PRIVATE KEY(?: BLOCK)? ?-{{4,5}}{_KEY_HEADERS}({_KEY_LINES})",
    ),
    SecretShape("a private key", ("Private-Lines:",), rf"Private-Lines: \d+\s+({_KEY_LINES})"),
    _token("an age key", "AGE-SECRET-KEY-1", "[0-9A-Z]{58}"),
    _token("an AWS access key", "AKIA ASIA", "[0-9A-Z]{16}"),
    SecretShape(
        "an AWS secret key",
        ("secret_access_key", "SECRET_ACCESS_KEY", "ecretAccessKey"),
        r"""(?i:secret_?access_?key)["']?\s*[:=]\s*["']?([A-Za-z0-9+/]{40})(?![\w+/])""",
    ),
    _token("an Azure storage key", "AccountKey=", "[A-Za-z0-9+/]{86}=="),
    _token("a Google API key", "AIza", r"[\w-]{35}"),
    _token("a Google client secret", "GOCSPX-", r"[\w-]{28}"),
    _token("a DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", "[0-9a-f]{64}"),
    _token("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{36,251}|\d+_eyJ[\w.-]{36,}"),
    _token("a GitHub token", "github_pat_", r"\w{82,244}"),
    _token("a GitLab token", _GITLAB, r"[\w-]{20,}(?:\.\w+){0,2}"),
    _token("an npm token", "npm_", "[A-Za-z0-9]{36}"),
    _token("a PyPI token", "pypi-", r"Ag[\w-]{60,}"),
    _token("a RubyGems key", "rubygems_", "[0-9a-f]{48}"),
    _token("a Docker Hub token", "dckr_pat_ dckr_oat_", r"[\w-]{27,}"),
    _token("a Vault token", "hvs. hvb.", r"[\w-]{24,}"),
    _token("a Slack token", "xoxb- xoxp- xoxe- xapp-", r"\d+-[A-Za-z0-9-]{20,}"),
    _token("a Slack webhook", "hooks.slack.com/services/", "T[0-9A-Z]+/B[0-9A-Z]+/[A-Za-z0-9]{24}"),
    _token("a Stripe key", "sk_live_ rk_live_", "[A-Za-z0-9]{24,}"),
    _token("a Shopify token", "shpat_ shpca_ shppa_ shpss_", "[0-9a-fA-F]{32}"),
    _token("a SendGrid key", "SG.", r"[\w-]{22}\.[\w-]{43}"),
    _token("an OpenAI key", "sk-proj- sk-svcacct- sk-admin-", r"[\w-]{40,}"),
    SecretShape("an OpenAI key", ("T3BlbkFJ",), "sk-([A-Za-z0-9]{20}T3BlbkFJ[A-Za-z0-9]{20})"),
    _token("an Anthropic key", "sk-ant-", r"[a-z]+\d\d-[\w-]{80,}"),
    _token("a Hugging Face token", "hf_", "[A-Za-z0-9]{34}"),
    _URL,
    _JWT,
)

_BESIDE_SPACES = ("PRIVATE KEY", "://")
# A variable, a format field or a mask, where a password would stand.
_STAND_IN = r"[{}\[\]]|^[$%][\w(]|^[*.x…]+$"
_MADE_UP = r"(?i)example|sample|dummy|placeholder|redacted|changeme|replace.?me|your[_-]|fake[_-]|xxxxxx|0000000"
# How the keys start that GitHub, Google and Azure's emulator print in their manuals.
_PUBLISHED = ("16C7e42F292c6912", "1B4a2e77838347a7", "SyDaGmWKa4JsXZ", "Eby8vdM02xNOcqFl")
_NO_REAL_HOST = (
    r"(?i)(?:(?:[\w.-]*\.)?(?:example(?:\.\w+)?|test|invalid|localhost)|127\.[\d.]+|0\.0\.0\.0|\w)(?![\w.-])"
)
_PLAIN_PASSWORD = r"(?i:pass|pwd|p%40ss|secret|token)|^\d+,|^(?:[A-Z]?[a-z_.-]*\d{0,3}|[A-Z_]*|\d*)$"


class SecretMatch(NamedTuple):
    shape: SecretShape
    # Of the part to hide.
    start: int
    end: int


def secrets_in(text: str) -> Iterator[SecretMatch]:
    """All that is shaped like a secret, examples included."""
    # A token is a long word, and most of a text is not.
    long_words = " ".join([word for word in text.split() if len(word) > 12]) if len(text) > 1000 else text
    for shape in SHAPES:
        for mark in shape.marks:
            if mark in (text if mark in _BESIDE_SPACES else long_words):
                for found in re.finditer(shape.pattern, text, re.ASCII):
                    if shape is not _URL or not re.search(_STAND_IN, found[1]):
                        yield SecretMatch(shape, *found.span(1))
                break


def may_be_live(secret: SecretMatch, text: str) -> bool:
    """False for what a manual or a test would show in a secret's place."""
    value = text[secret.start : secret.end]
    if secret.shape is _JWT or len(set(value)) < 4 or value.startswith(_PUBLISHED):
        return False
    if secret.shape is _URL:
        is_plain = len(value) < 8 or re.search(_PLAIN_PASSWORD, value)
        if is_plain or re.compile(_NO_REAL_HOST).match(text, secret.end + 1):
            return False
    # A key of a thousand random letters may spell a word by chance, so only its start is read.
    return not re.search(_MADE_UP, value[:100])
