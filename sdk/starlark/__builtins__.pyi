"""What a Starlark guard or a rule sees, for editors that use Pyright. Nothing here needs loading.

Offsets and lengths count characters, as in Python. A dict's keys can be read as fields: tool.arguments.amount.
"""

from collections.abc import Sequence
from typing import Any, NoReturn

class Fields:
    """A part of the request. Reading a member that it lacks is an error."""

    def get(self, key: str, default: Any = None) -> Any: ...
    def __getitem__(self, key: str) -> Any: ...
    def __contains__(self, key: str) -> bool: ...

class Message(Fields):
    role: str | None
    content: Any
    """A string, a list of parts, or None. Prefer text."""
    text: str
    """The message's text parts, joined by line feeds."""

class Tool(Fields):
    id: str | None
    name: str
    arguments: Any
    result: Any

class Entry(Tool):
    """One thing said or done in the transcript. Its type says which members it has."""

    type: str
    """input, assistant_text, reasoning, tool_call or tool_result."""
    author: str
    """system, user, assistant or tool."""
    role: str
    message: int
    turn: int
    text: str
    call: int
    """For a tool result, the index of the entry that it answers."""

class Usage(Fields):
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    total_tokens: int
    cost: float

class Context(Fields):
    """The RunContext and the rest of the request. A member costs nothing until it is read."""

    run_id: str
    session_id: str
    tenant: str
    turn: int
    usage: Usage
    deps: Any
    """The caller's own data."""
    stage: str
    text: str
    """The subject as plain text."""
    chars: int
    """Its length without separators."""
    aside: bool
    """True for an output that is not the answer, such as reasoning. A guard that requires something should pass it."""
    messages: Sequence[Message]
    entries: Sequence[Entry]
    output: Any
    tool: Tool
    config: Any

class Match:
    start: int
    end: int
    text: str

class Pattern:
    """Matched by the host in linear time. It searches ctx.text, unless it is given another."""

    def test(self, text: str = ..., /) -> bool: ...
    def find(self, text: str = ..., /) -> list[Match]: ...
    def mark(self, label: str = "") -> Match | None:
        """Marks every match for action = "redact", and returns the first."""

Answer = bool | str | dict[str, Any] | Match | None
"""What is falsy passes. Anything else blocks, and a string is the reason. A dict says for itself."""

config: Any
"""The entry's config table. Calling fail at the top level refuses it, and fails the load."""
json: Any
"""json.decode and json.encode."""
math: Any

def per_entry() -> None:
    """Declares that the guard judges each message or tool result alone. Call it at the top level.

    The host then asks about one at a time and remembers the answer.
    """

def block(reason: str = "") -> dict[str, Any]:
    """The answer that blocks. A reason reaches callers and logs, so do not quote the text in it."""

def ask(reason: str = "") -> dict[str, Any]:
    """The answer that asks for approval."""

def abort(reason: str, /) -> NoReturn:
    """Ends the check with an error, and shows the whole reason."""

def fail(*message: Any) -> NoReturn:
    """Ends the check with an error, and shows its line and what of the message cannot be checked text."""

def regex(expression: str, /) -> Pattern:
    """An RE2 expression that sees through full-width forms and invisible characters."""

def exact(expression: str, /) -> Pattern:
    """An RE2 expression that is matched against the text as it is."""

def words(all: Sequence[str], /) -> Pattern:
    """Words and phrases, in any case and width."""

def fold(text: str, /) -> str:
    """The text as regex sees it."""

def mark(start: int, end: int, label: str = "") -> None:
    """Marks a range of ctx.text. A span alone does not block."""

def place(offset: int, /) -> str:
    """Where an offset of ctx.text came from, as in "message 2"."""

def origin(offset: int, /) -> Any:
    """The same as data: author, start and end; among messages also type, message, first and last."""

def at(path: str, default: Any = None) -> Any:
    """The value at any path of the ABI, such as "/messages/-1/role" or "/keys/tool/arguments"."""

def raw(path: str, /) -> str | None:
    """The same undecoded: a string's content, or JSON as it was sent."""

def take(key: str, limit: int, seconds: float) -> bool:
    """Counts one event, unless limit lie within the last seconds. Needs grant = ["counter"]."""

def model(name: str, request: dict[str, Any] = ...) -> Any:
    """Asks one of the policy's models. Needs grant = ["model:NAME"]."""

def detail(key: str, value: Any) -> None:
    """Attaches a fact to the verdict, such as a score."""

def log(*values: Any) -> None:
    """Adds a line to the record of this call, which guardrail check -v shows. So does print."""
