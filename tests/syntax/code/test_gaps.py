"""Sound code that a grammar cannot parse by itself."""

import pytest

from socratic_gate.errors import TextError
from socratic_gate.syntax.code.tree import read_code

SOUND = {
    "tsx": ['<a b="c?d=e&f=g">Q&A & more</a>'],
    "javascript": ['export {a} from "a" with {type: "json"}'],
    "typescript": [
        "type A = {\n  // First\n  <T>(): B<C>\n  // Or\n  <U>(a: U): U\n}",
        'export type * from "a"',
        "await f<typeof import('a')>('a')",
        "let a: import('a').B<C>[]",
        "interface A<in T, out U> { abstract: boolean }",
        "type A = [symbol: B, string?: C]",
    ],
    "go": ["package a\nvar a = new(f(1))\nvar b = new([]int)"],
    "rust": [
        'fn f() { try!(a); str!["a"]; m![~]; let A { #[cfg(a)] b, .. } = c; }',
        'unsafe extern "C" { safe fn f(); }',
    ],
    "java": ["class A { A(String @B ... c) { int d; super(d); switch (a) { case B.C(var e) -> {} } } }"],
}


@pytest.mark.parametrize(("language", "text"), [(name, each) for name, texts in SOUND.items() for each in texts])
def test_it_is_read_as_it_is_written_and_hides_no_error(language, text):
    assert read_code(text, language).text == text
    with pytest.raises(TextError):
        read_code(f"{text}\nf(", language)


def test_the_error_that_is_reported_is_the_real_one():
    with pytest.raises(TextError) as caught:
        read_code('export type * from "a";\nlet a = ;', "typescript")
    assert caught.value.line == 2
