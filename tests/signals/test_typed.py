"""Finding a search or a prompt in a request's body."""

import contextlib
import json
from urllib.parse import urlencode

import hypothesis
import pytest
from hypothesis import strategies as st

from poesia.core.errors import PoesiaError, TooLarge, Unreadable
from poesia.core.settings import Settings
from poesia.filters.search.typed import TypedRules

HISTORY = [{"role": "user", "content": "old"}, {"role": "assistant", "content": "answer"}]
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
API = "ai.test/v1/chat/completions"


def user(content):
    return {"role": "user", "content": content}


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    return TypedRules.load(Settings(data_dir=tmp_path_factory.mktemp("data")))


def found(rules, address, sent, media_type=""):
    body = sent if isinstance(sent, str) else json.dumps(sent)
    return rules.rule_for(f"https://{address}").text_in(body.encode(), media_type)


@pytest.mark.parametrize(
    ("address", "sent"),
    [
        ("www.youtube.com/youtubei/v1/search?key=1", {"context": {"client": "WEB"}, "query": "new"}),
        ("www.startpage.com/sp/search", "query=new&sc=token"),
        ("html.duckduckgo.com/html/", "q=new&q=new&b="),
        ("chatgpt.com/backend-api/f/conversation", {"messages": [{"content": {"parts": [PICTURE, "new"]}}]}),
        ("chatgpt.com/backend-anon/conversation", {"messages": [{"content": {"parts": ["new"]}}]}),
        ("claude.ai/api/organizations/1/chat_conversations/2/completion", {"prompt": "new"}),
        (
            "gemini.google.com/u/1/_/BardChatUi/data/assistant.lamda.BardFrontendService/StreamGenerate",
            urlencode({"f.req": json.dumps([None, json.dumps([["new", 0], ["en"]])]), "at": "token"}),
        ),
        ("copilot.microsoft.com/c/api/chat", {"event": "send", "content": [{"type": "text", "text": "new"}]}),
        (API, {"messages": [{"role": "system", "content": "rules"}, *HISTORY, user("new")]}),
        (API, {"messages": [user([PICTURE, {"type": "text", "text": "new"}])]}),
        (API, {"messages": [user("new"), {"role": "assistant", "content": "Sure"}]}),
        (API, '\ufeff {"messages": [{"r\\u006fle": "user", "content": "new"}]}'),
        ("ai.test/v1/responses", {"input": "new"}),
        ("ai.test/v1/responses", {"input": [*HISTORY, user([{"type": "input_text", "text": "new"}])]}),
        ("ai.test/v1/images/generations", {"prompt": "new"}),
        ("ai.test/v1beta/models/m:streamGenerateContent", {"contents": [{"parts": [{"text": "new"}]}]}),
        ("ai.test/v1/messages", {"system": "rules", "messages": [*HISTORY, user("new")]}),
        ("tutor.test/api/ask", {"messages": [{"role": "user", "parts": [{"type": "text", "text": "new"}]}]}),
    ],
)
def test_only_the_newest_words_are_found(rules, address, sent):
    assert found(rules, address, sent) == "new"


def test_a_multipart_form(rules):
    form = '--b\r\nContent-Disposition: form-data; name="q"\r\n\r\ncafé\r\n--b--\r\n'
    assert found(rules, "duckduckgo.com/html", form, "multipart/form-data; boundary=b") == "café"


@pytest.mark.parametrize(
    ("address", "sent"),
    [
        ("school.test/sign-in", {"role": "user", "password": "secret"}),
        ("school.test/sign-in", "q=secret"),
        ("mail.test/send", {"messages": [{"to": "a", "content": "a letter"}], "role": "user"}),
        ("chatgpt.com/api/auth", {"prompt": "login", "password": "secret"}),
        ("www.youtube.com/youtubei/v1/comment/create_comment", {"query": "x"}),
        (API, {"messages": [user([{"type": "tool_result", "content": "a tool's output"}])]}),
    ],
)
def test_nothing_else_is(rules, address, sent):
    assert found(rules, address, sent) == ""


@pytest.mark.parametrize(
    ("sent", "error"),
    [('{"messages": [', Unreadable), ("[" * 100_000, Unreadable), ("[]," * 300_000, TooLarge)],
    ids=["cut off", "deep", "dense"],
)
def test_limits(rules, sent, error):
    with pytest.raises(error):
        found(rules, API, sent)


KEYS = st.sampled_from("messages input contents role content parts text prompt query f.req".split())
ANY_JSON = st.recursive(
    st.sampled_from([None, 1, True, "user", "[]", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@hypothesis.given(ANY_JSON)
def test_any_json_gives_text_or_a_named_error(rules, sent):
    for address in (
        API,
        "a.test/",
        "chatgpt.com/backend-api/conversation",
        "gemini.google.com/StreamGenerate",
    ):
        with contextlib.suppress(Unreadable):
            assert isinstance(found(rules, address, json.dumps(sent)).encode(), bytes)


def test_the_school_s_file_replaces_the_shipped_one(tmp_path):
    (tmp_path / "typed.toml").write_text(
        '[own]\nkind = "prompt"\nhosts = ["tutor.test"]\nfields = ["ask.text"]'
    )
    rules = TypedRules.load(Settings(data_dir=tmp_path))
    assert found(rules, "tutor.test/any", {"ask": {"text": "new"}}) == "new"
    assert not rules.rule_for(f"https://{API}")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('kind = "mail"', "kind must be one of search, prompt"),
        ('kind = "search"', "needs fields"),
        ('kind = "search"\nfields = ["a["]', "not JMESPath"),
        ('kind = "search"\nfields = ["jsn(a)"]', "not JMESPath"),
    ],
)
def test_a_faulty_file_names_the_fault(tmp_path, lines, message):
    (tmp_path / "typed.toml").write_text(f'[own]\nhosts = ["a.test"]\n{lines}')
    with pytest.raises(PoesiaError, match=rf"\[own\] .*{message}"):
        TypedRules.load(Settings(data_dir=tmp_path))
