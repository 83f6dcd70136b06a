import json
from base64 import b64encode, encodebytes
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from poesia.core.errors import TooLarge
from poesia.extract.data_addresses import embedded_files


def address(file, media_type="image/png"):
    return f"data:{media_type};base64,{b64encode(file).decode()}"


def svg(href):
    return f'<svg xmlns="http://www.w3.org/2000/svg"><image href="{href}"/></svg>'


def replaced(text, characters, pattern):
    return text.translate({ord(each): pattern.format(ord(each)) for each in characters})


WAYS = {
    "src": lambda file: f'<img src="{address(file)}">',
    "unquoted": lambda file: f"<img src={address(file)}>",
    "srcset": lambda file: f'<img srcset="{address(b"GIF89a")} 1x, {address(file)} 2x">',
    "css": lambda file: f"<style>p {{ background: url({address(file)}) }}</style>",
    "capitals": lambda file: f"<img src='DATA:IMAGE/PNG; BASE64 ,{b64encode(file).decode()}'>",
    "no type": lambda file: address(file, ""),
    "wrong type": lambda file: address(file, "text/plain;charset=utf-8"),
    "no padding": lambda file: address(file).rstrip("="),
    "lines": lambda file: f'<img src="data:image/png;base64,\n{encodebytes(file).decode()}">',
    "json": lambda file: json.dumps(f"data:image/png;base64,{encodebytes(file).decode()}").replace(
        "/", r"\/"
    ),
    "json in json": lambda file: json.dumps(json.dumps(address(file)).replace("/", r"\/")),
    "unicode escapes": lambda file: replaced(address(file), ":/+=", r"\u{:04x}"),
    "hex escapes": lambda file: replaced(address(file), "/=", r"\x{:02x}"),
    "entities": lambda file: replaced(address(file), ":/;+=", "&#x{:x};"),
    "percent": lambda file: f'<img src="data:image/png,{quote(file)}">',
    "svg": lambda file: svg(address(file)),
    "svg in base64": lambda file: address(svg(address(file)).encode(), "image/svg+xml"),
    "svg in percent": lambda file: f"data:image/svg+xml,{quote(svg(address(file)))}",
}


@pytest.mark.parametrize("way", WAYS)
@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.binary(max_size=200))
def test_a_file_is_found_however_it_is_embedded(way, rest):
    file = b"\xff\xd8\xff\xfb\xef" + rest  # base64 with both / and +
    assert any(found.startswith(file) for found in embedded_files(WAYS[way](file)))


def test_the_word_data_is_not_an_address():
    assert list(embedded_files("<p data-x=1>The data: none, yet.</p><script>f({data:e,n:1})</script>")) == []


def test_a_repeated_file_is_given_once():
    assert list(embedded_files(WAYS["src"](b"GIF89a") * 3)) == [b"GIF89a"]


def test_endless_nesting_is_refused():
    source = address(b"GIF89a")
    for _ in range(6):
        source = address(svg(source).encode(), "image/svg+xml")
    with pytest.raises(TooLarge):
        list(embedded_files(source))


PIECES = ["data:", "image/png", ";base64,", "A", "=", "%", "\\", r"\ud800", "\ud800", '"', "&#", "9" * 5000]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)))
def test_rubbish_does_not_hide_the_file_after_it(pieces):
    source = f"data:image/png;base64,{''.join(pieces)}{address(b'GIF89a')}"
    assert list(embedded_files(source))[-1] == b"GIF89a"
