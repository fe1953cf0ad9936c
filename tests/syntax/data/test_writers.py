"""What is written must read back as the same value, in other programs too."""

import tomllib

import pytest
import yaml

from socratic_gate.syntax.data.writers import toml_document, yaml_document, yaml_value
from socratic_gate.syntax.data.yaml_reader import read_yaml

TEXTS = ["no", "On", "null", "", "1e3", "0o17", "1:30", "2024-01-02", "a: b", "a, b", "# x", "*x", " x", "it's", '"\\']
TEXTS += ["a\nb", "😀", "\x7f", "\u2028"]


@pytest.mark.parametrize("text", TEXTS)
def test_text_stays_text(text):
    data = {text: [text]}
    for written in (yaml_document(data), *(yaml_value(data, quote) for quote in ("", "'", '"'))):
        assert yaml.safe_load(written) == data == read_yaml(written).natural(), written
    assert tomllib.loads(toml_document(data)) == data


def test_plain_words_get_no_quotes():
    assert yaml_value({"paths": ["docs/*.md", "in review"], "k": 2}) == "{paths: [docs/*.md, in review], k: 2}"
    assert yaml_value(["y", "N"]) == '["y", "N"]'
