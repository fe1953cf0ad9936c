"""The outline of Rust."""

import pytest

CODE = """\
use std::{panic, path, process::{self, exit as quit}, io::prelude::*};
use log::info;
extern crate serde as s;

/// A shape.
/// Flat.
#[derive(Debug)]
pub struct Shape { #[serde(skip)] pub size: u8 }
struct Hidden(u8);
pub trait Sized: Clone { fn size(&self) -> u8; }
impl<T> Shape<T> {
    pub fn area(&self, mut by: u8) -> u8 {
        process::exit(1); quit(2); path.join(Vec::<u8>::new()); info!("{}", f().g()); panic!(); std::println!();
    }
    pub(crate) fn ours() {}
}
impl Sized for Shape { fn size(&self) -> u8 {} }
impl Hidden { pub fn shown() {} }
"""


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (
            "[[i.module, i.name, i.alias] for i in file.code.imports[1:]]",
            [
                *(["std", "path", ""], ["std::process", "", ""], ["std::process", "exit", "quit"]),
                *(["std::io::prelude", "*", ""], ["log", "info", ""], ["serde", "", "s"]),
            ],
        ),
        (
            "[c.name for c in file.code.calls]",
            [*["std.process.exit"] * 2, "path.join", "Vec.new", "log.info!", ".g", "f", "panic!", "println!"],
        ),
        ("[f.full_name for f in file.code.functions if f.is_public]", ["Sized.size", "Shape.area", "Shape.size"]),
        ("[[p.name, p.type] for p in file.code.functions[1].parameters]", [["self", ""], ["by", "u8"]]),
        (
            "[[c.doc, c.decorators, c.bases, [[f.name, f.decorators] for f in c.fields]] for c in file.code.classes]",
            [
                ["A shape.\nFlat.", ["derive(Debug)"], ["Sized"], [["size", ["serde(skip)"]]]],
                ["", [], [], [["", []]]],
                ["", [], ["Clone"], []],
            ],
        ),
    ],
)
def test_the_outline(value, expression, expected):
    assert value(expression, {"a.rs": CODE}) == expected


TESTS = """
#[cfg(not(test))] fn a() { live() }
#[cfg(any(test, feature = "x"))] fn b() { live() }
#[cfg(all(unix, test))] fn c() { tested() }
#[cfg(test)]
mod tests {
    #[test] #[cfg_attr(miri, ignore)] fn adds() { assert_eq!(1, 1); }
    #[tokio::test(flavor = "multi_thread")]
    // Why.
    #[ignore = "slow"]
    async fn waits() {}
    #[test] #[should_panic] fn fails() { tested() }
}
"""


def test_tests(value):
    listed = "[[t.full_name, t.is_skipped, len(t.assertions)] for t in file.code.tests]"
    assert value(listed, {"a.rs": TESTS}) == [
        ["tests.adds", False, 1],
        ["tests.waits", True, 0],
        ["tests.fails", False, 1],
    ]
    assert value("[c.name for c in file.code.calls if not c.in_test]", {"a.rs": TESTS}) == ["live", "live"]


def test_where_an_import_leads_is_unknown(value):
    assert "not followed to a file" in str(value("file.code.imports[0].path", {"a.rs": CODE}))
