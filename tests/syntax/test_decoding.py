import pytest
from hypothesis import given
from hypothesis import strategies as st

from socratic_gate.errors import TextError
from socratic_gate.syntax.decoding import (
    decode,
    decode_as_stored,
    is_binary,
    mixes_encodings,
    require_unicode,
    split_lines,
)
from socratic_gate.syntax.places import Source


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encoding_and_line_ending_change_nothing(encoding, ending):
    data = f"\ufeffdécision{ending}😀{ending}".encode(encoding)
    assert decode(data) == "décision\n😀\n"
    assert not is_binary(data)


def test_a_lone_cr_among_lfs_is_content():
    assert decode(b"a\rb\r\nc\n") == "a\rb\nc\n"


def test_data_that_only_starts_like_utf16_stays_searchable():
    assert "secret" in decode(b"\xff\xfe secret")
    assert is_binary(b"\xff\xfe\0 secret\0")


@given(st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xff\xfe\0\0"]), st.binary())
def test_any_bytes_decode(mark, data):
    assert isinstance(decode(mark + data), str)
    text, encoding = decode_as_stored(mark + data)
    assert encoding.encode(text) == mark + data


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_wide_text_whose_bytes_look_like_ascii_is_in_one_encoding(encoding):
    data = "\ufeffこうしてかきたい\nそして\n".encode(encoding)
    assert not mixes_encodings(data)
    assert mixes_encodings(data + b"a line added by echo \n")
    assert mixes_encodings(data + b"with no line end")


@pytest.mark.parametrize("data", [b"\0asm\1\0\0\0secret", b"\0 secret", b"x\0secret"])
def test_binary_data_that_starts_like_wide_text_stays_searchable(data):
    assert is_binary(data)
    assert "secret" in decode(data)


@pytest.mark.parametrize(("data", "word"), [(b"a\n\xc3\xa9b\xe9", "0xE9"), (b"a\nbb\0", "NUL")])
def test_the_first_unreadable_byte_is_placed(data, word):
    with pytest.raises(TextError, match=f"{word}.*save the file as UTF-8") as caught:
        require_unicode(decode(data))
    assert (caught.value.line, caught.value.column) == (2, 3)


def test_only_an_early_nul_means_binary():
    assert is_binary(b"x" * 7999 + b"\0")
    assert not is_binary(b"x" * 8000 + b"\0")


def test_lines_and_positions():
    assert split_lines("") == []
    assert split_lines("a\f\u2028b\n\n") == ["a\f\u2028b", ""]
    assert split_lines("a\nb") == ["a", "b"]
    assert [Source("a\nb").place(n) for n in range(4)] == [(1, 1), (1, 2), (2, 1), (2, 2)]
