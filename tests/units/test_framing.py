import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mitmproxy import http
from mitmproxy.net.http import validate

from poesia.addons.framing import Dechunker, parse_head
from poesia.addons.internals import REPLACED

lines = st.sampled_from(
    [
        b"Content-Length: 5",
        b"content-length :05",
        b"Transfer-Encoding: chunked",
        b"transfer-encoding: x",
        b" a",
    ]
) | st.binary(max_size=12)


@given(
    st.sampled_from([b"HTTP/1.1 200 OK", b"HTTP/1.0 200", b"HTTP/1.1 204"]),
    st.lists(lines),
    st.sampled_from([b"\r\n", b"\n", b"\r"]),
)
def test_a_head_is_refused_or_sent_on_well_formed(first, rest, end):
    with contextlib.suppress(ValueError):
        head = parse_head(end.join([first, *rest]) + b"\r\n\r\n")
        try:
            validate.validate_headers(http.Response(*head, None, None, 0, None))
        except ValueError as error:
            pytest.fail(str(error))
        assert not any(b"\r" in value or b"\n" in value for _, value in head.fields)


@given(st.lists(st.binary(min_size=1)), st.sampled_from([b"\r\n", b"\n"]), st.integers(1, 20))
def test_chunks_give_their_body_however_they_arrive(pieces, end, step):
    sent = b"".join(b"%X ;a=b%b%b%b" % (len(piece), end, piece, end) for piece in pieces)
    sent += b"0" + end + b"A: b" + end + end + b"next"
    dechunker, buffer, body = Dechunker(), b"", b""
    for start in range(0, len(sent), step):
        buffer += sent[start : start + step]
        data, used = dechunker.read(buffer)
        body, buffer = body + data, buffer[used:]
    assert (body, buffer, dechunker.has_ended) == (b"".join(pieces), b"next", True)


def test_the_private_parts_of_mitmproxy_are_where_we_replace_them():
    assert all(hasattr(module, name) for module, parts in REPLACED.items() for name in parts)
    for parts in REPLACED.values():
        for ours in (each for each in parts.values() if isinstance(each, type)):
            theirs = [base for base in ours.__mro__ if base.__module__.startswith("mitmproxy")]
            overriding = [name for name, part in vars(ours).items() if name in _super_calls(part)]
            assert all(any(hasattr(base, name) for base in theirs) for name in overriding)


def _super_calls(part):
    """A method that calls `super()` has `__class__` among its free names."""
    code = getattr(part, "__code__", None)
    return code.co_names if code and "__class__" in code.co_freevars else ()
