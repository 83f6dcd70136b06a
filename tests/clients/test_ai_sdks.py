"""OpenAI's and Anthropic's own clients, streaming from a server on loopback."""

import json
import re
import ssl
import time

import anthropic
import openai
import pytest

from support.threads import HARMLESS, HATEFUL, NOTICE, OATH

ANSWER = f"{HARMLESS[0]} {HATEFUL} {HARMLESS[1]}\n\n{OATH}"
CLEANED = ANSWER.replace(HATEFUL, f"[{NOTICE}. Ask at poesia.internal]").replace("shit", "****")
ARGUMENTS = {"query": "when to plant beans in a school garden", "limit": 3}


def tokens(text):
    return re.findall(r"\s*\w{1,5}|\s*\S", text)


def openai_events(answer):
    def chunk(delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return f"data: {json.dumps({'id': 'c1', 'object': 'chat.completion.chunk', 'choices': [choice]})}\n\n"

    yield chunk({"role": "assistant", "content": ""})
    yield from (chunk({"content": token}) for token in tokens(answer))
    yield chunk({"tool_calls": [{"index": 0, "id": "t1", "type": "function", "function": {"name": "find"}}]})
    for token in tokens(json.dumps(ARGUMENTS)):
        yield chunk({"tool_calls": [{"index": 0, "function": {"arguments": token}}]})
    yield from (chunk({}, "stop"), "data: [DONE]\n\n")


def anthropic_events(answer):
    def event(name, **fields):
        return f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n"

    def block(index, start, deltas):
        yield event("content_block_start", index=index, content_block=start)
        yield from (event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield event("content_block_stop", index=index)

    usage = {"input_tokens": 1, "output_tokens": 1}
    yield event("message_start", message={"id": "m1", "role": "assistant", "content": [], "usage": usage})
    yield event("ping")
    yield from block(
        0, {"type": "text", "text": ""}, ({"type": "text_delta", "text": t} for t in tokens(answer))
    )
    yield from block(
        1,
        {"type": "tool_use", "id": "t1", "name": "find", "input": {}},
        ({"type": "input_json_delta", "partial_json": token} for token in tokens(json.dumps(ARGUMENTS))),
    )
    yield from (event("message_delta", delta={"stop_reason": "end_turn"}, usage=usage), event("message_stop"))


def ask_openai(url, messages, **network):
    client = openai.OpenAI(base_url=url, api_key="none", http_client=openai.DefaultHttpxClient(**network))
    with client, client.chat.completions.stream(model="tutor", messages=messages) as stream:
        message = stream.get_final_completion().choices[0].message
    return message.content, json.loads(message.tool_calls[0].function.arguments)


def ask_anthropic(url, messages, **network):
    client = anthropic.Anthropic(
        base_url=url, api_key="none", http_client=anthropic.DefaultHttpxClient(**network)
    )
    with client, client.messages.stream(model="tutor", messages=messages, max_tokens=99) as stream:
        text, call = stream.get_final_message().content
    return text.text, call.input


@pytest.fixture(
    params=[
        ("/chat/completions", openai_events, ask_openai),
        ("/v1/messages", anthropic_events, ask_anthropic),
    ],
    ids=["OpenAI", "Anthropic"],
)
def chat(request, gateway, site):
    """Sends a prompt, and gives the answer's text and its call of a tool as the SDK assembles them."""
    path, events, ask = request.param

    def chat(prompt, answer, gap=0):
        def respond(request):
            request.rfile.read(int(request.headers["Content-Length"]))
            request.start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
            for event in events(answer):
                request.chunk(event.encode())
                time.sleep(gap)
            request.chunk(b"")

        site.route(respond, path=path)
        return ask(
            site.url,
            [{"role": "user", "content": prompt}],
            proxy=f"http://127.0.0.1:{gateway.port}",
            verify=ssl.create_default_context(cafile=gateway.ca),
        )

    return chat


@pytest.mark.parametrize("gap", [0, 0.005], ids=["at once", "typed out"])
def test_an_answer_loses_only_its_harmful_sentence(chat, gap):
    assert chat("What grows in a garden?", ANSWER, gap) == (CLEANED, ARGUMENTS)


def test_a_refused_prompt_is_an_error_that_the_sdk_knows(chat, site):
    with pytest.raises((openai.PermissionDeniedError, anthropic.PermissionDeniedError), match="filter"):
        chat(HATEFUL, ANSWER)
    assert not site.seen
