"""Drives the proxy at the base URL in the first argument with OpenAI's own client."""

import sys
from typing import Any

import openai
from openai.types.chat import ChatCompletion

client = openai.OpenAI(base_url=sys.argv[1], api_key="acme-key")
FILLER = "so far so good. " * 8
TOOLS: list[Any] = [{"type": "function", "function": {"name": "search", "parameters": {"type": "object"}}}]


def ask(stream: bool, *messages: Any) -> ChatCompletion:
    if not stream:
        return client.chat.completions.create(model="m", messages=messages, tools=TOOLS)
    with client.chat.completions.stream(model="m", messages=messages, tools=TOOLS) as events:
        return events.get_final_completion()


def user(text: str) -> dict[str, str]:
    return {"role": "user", "content": text}


def refusal(stream: bool, text: str) -> openai.APIError:
    try:
        ask(stream, user(text))
    except openai.APIError as error:
        assert error.code == "guardrail_blocked", error
        return error
    raise AssertionError("the request passed")


assert [model.id for model in client.models.list()] == ["m"]
for stream in (False, True):
    answer = ask(stream, user(FILLER + "an acorn"))
    assert answer.choices[0].message.content == FILLER + "an [KEYWORD]", answer
    assert answer.choices[0].message.role == "assistant", answer
    assert answer.usage and answer.usage.total_tokens == 7, answer
    assert ask(stream, user("rival")).choices[0].message.content == "Ask me something else."

    question = user('call search {"q":"acorn"}')
    message = ask(stream, question).choices[0].message
    call: Any = (message.tool_calls or [])[0]
    assert (call.function.name, call.function.arguments) == ("search", '{"q":"[KEYWORD]"}'), call
    result = {"role": "tool", "tool_call_id": call.id, "content": "an oak"}
    assert ask(stream, question, message, result).choices[0].message.content == "an [KEYWORD]"

    assert isinstance(refusal(stream, "forbidden"), openai.BadRequestError)
    assert "output guardrail" in refusal(stream, FILLER + "poison").message
