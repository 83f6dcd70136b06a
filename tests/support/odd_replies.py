"""Replies that break HTTP's rules in ways that real servers do. Each is a function of the body."""

import gzip
import zlib

import brotli

OK = b"HTTP/1.1 200 OK\r\n"
HTML = b"Content-Type: text/html; charset=utf-8\r\n"
CHUNKED = OK + HTML + b"Transfer-Encoding: chunked\r\n"


def sized(body, fields=b"", line=OK):
    return line + HTML + fields + b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def with_length(body, *lengths):
    fields = b"".join(
        b"Content-Length: " + length.replace(b"N", b"%d" % len(body)) + b"\r\n" for length in lengths
    )
    return OK + HTML + fields + b"\r\n" + body


def chunks(body, size=b"%x\r\n", after=b"\r\n", end=b"0\r\n\r\n"):
    halves = body[:40], body[40:]
    return b"".join(size % len(half) + half + after for half in halves) + end


def packed(body, coding):
    return sized(body, b"Content-Encoding: %b\r\n" % coding)


SHOWN = {
    "a trailer": lambda b: (
        CHUNKED + b"Trailer: Server-Timing\r\n\r\n" + chunks(b, end=b"0\r\nServer-Timing: a;dur=1\r\n\r\n")
    ),
    "a malformed trailer": lambda b: CHUNKED + b"\r\n" + chunks(b, end=b"0\r\nno colon\r\n\r\n"),
    "chunk extensions": lambda b: CHUNKED + b"\r\n" + chunks(b, b'%x;a="b"\r\n'),
    "padded chunk sizes": lambda b: CHUNKED + b"\r\n" + chunks(b, b"%024X  \r\n"),
    "chunks with bare line feeds": lambda b: CHUNKED + b"\r\n" + chunks(b, b"%x\n", b"\n", b"0\n\n"),
    "no last chunk": lambda b: CHUNKED + b"\r\n" + chunks(b, end=b""),
    "no line after the last chunk": lambda b: CHUNKED + b"\r\n" + chunks(b, end=b"0\r\n"),
    "chunked beside a length": lambda b: CHUNKED + b"Content-Length: 5\r\n\r\n" + chunks(b),
    "chunked twice": lambda b: CHUNKED + b"Transfer-Encoding: Chunked\r\n\r\n" + chunks(b),
    "chunked in a list": lambda b: OK + HTML + b"Transfer-Encoding: identity, chunked\r\n\r\n" + chunks(b),
    "chunked in HTTP/1.0": lambda b: CHUNKED.replace(b"1.1", b"1.0") + b"\r\n" + b,
    "an unknown transfer coding": lambda b: sized(b, b"Transfer-Encoding: binary\r\n"),
    "a length twice": lambda b: with_length(b, b"N", b"N"),
    "a length in a list": lambda b: with_length(b, b"N, N"),
    "a length with zeros": lambda b: with_length(b, b"000N"),
    "a length with a sign": lambda b: with_length(b, b"+5"),
    "a negative length": lambda b: with_length(b, b"-1"),
    "a length that is a word": lambda b: with_length(b, b"null"),
    "an empty length": lambda b: with_length(b, b""),
    "a length that is too long": lambda b: with_length(b, b"N0"),
    "no length": with_length,
    "bytes after the body": lambda b: sized(b) + b"\r\n<p>more",
    "a space before a colon": lambda b: sized(b, b"Cache-Control : max-age=0\r\n"),
    "a space in a name": lambda b: sized(b, b"X Powered By: PHP\r\n"),
    "a line without a colon": lambda b: sized(b, b"Warning from line 3\r\n"),
    "a line without a name": lambda b: sized(b, b": value\r\n"),
    "a name that is not ASCII": lambda b: sized(b, b"X-\xe9t\xe9: 1\r\n"),
    "a value that is not ASCII": lambda b: sized(b, b"X-Season: \xe9t\xe9\x01\r\n"),
    "a folded line": lambda b: sized(b, b"X-Long: one\r\n\ttwo\r\n"),
    "an indented first line": lambda b: sized(b, line=OK + b" X-Indented: 1\r\n"),
    "a bare carriage return": lambda b: sized(b, b"X-One: 1\rX-Two: 2\r\n"),
    "bare line feeds": lambda b: sized(b"").replace(b"\r", b"").replace(b"h: 0", b"h: %d" % len(b)) + b,
    "a head of 200 KB": lambda b: sized(b, b"X-Policy: %b\r\n" % (b"a" * 200_000)),
    "no reason": lambda b: sized(b, line=b"HTTP/1.1 200\r\n"),
    "no status": lambda b: sized(b, line=b"HTTP/1.1\r\n"),
    "a reason in Latin-1": lambda b: sized(b, line=b"HTTP/1.1 404 Non trouv\xe9\r\n"),
    "an unknown status": lambda b: sized(b, line=b"HTTP/1.1 999 Request denied\r\n"),
    "a version in lower case": lambda b: sized(b, line=b"http/1.1 200 ok\r\n"),
    "no version": lambda b: sized(b, line=b"HTTP 200 OK\r\n"),
    "version 2": lambda b: sized(b, line=b"HTTP/2 200\r\n"),
    "version 2.0": lambda b: sized(b, line=b"HTTP/2.0 200 OK\r\n"),
    "a blank line first": lambda b: b"\r\n" + sized(b),
    "two blank lines first": lambda b: b"\r\n\r\n" + sized(b),
    "a byte order mark first": lambda b: b"\xef\xbb\xbf" + sized(b),
    "an unasked 100": lambda b: b"HTTP/1.1 100 Continue\r\n\r\n" + sized(b),
    "102 and 103": lambda b: b"HTTP/1.1 102 Processing\n\nHTTP/1.1 103\r\nLink: </a>\r\n\r\n" + sized(b),
    "an offer to upgrade": lambda b: sized(b, b"Upgrade: h2,h2c\r\nConnection: Upgrade, close\r\n"),
    "gzip without its checksum": lambda b: packed(gzip.compress(b)[:-8], b"gzip"),
    "gzip and then junk": lambda b: packed(gzip.compress(b) + b"\r\n<!-- cached -->", b"gzip"),
    "gzip twice": lambda b: packed(gzip.compress(gzip.compress(b)), b"gzip\r\nContent-Encoding: gzip"),
    "gzip with a wrong checksum": lambda b: packed(gzip.compress(b)[:-8] + bytes(8), b"gzip"),
    "deflate without its checksum": lambda b: packed(zlib.compress(b)[:-4], b"deflate"),
    "brotli and then junk": lambda b: packed(brotli.compress(b) + b"\r\n", b"br"),
    "a coding that means nothing": lambda b: packed(b, b"none"),
    "an empty coding": lambda b: packed(b, b""),
}
BROKEN = {
    "no status line": lambda b: b,
    "no blank line": lambda b: OK + HTML + b.replace(b"\n", b" "),
    "chunked but plain": lambda b: CHUNKED + b"\r\n" + b + b"\r\n",
    "two lengths": lambda b: with_length(b, b"N", b"5"),
    "a NUL in the head": lambda b: sized(b, b"X-Odd: a\0b\r\n"),
    "an endless head": lambda b: OK + b"X-Long: " + b.replace(b"\n", b" ") * 2000,
    "a proxy's challenge": lambda b: sized(b, b"Proxy-Authenticate: Basic\r\n", b"HTTP/1.1 407 Sign in\r\n"),
    "nothing": lambda b: b"",
}
