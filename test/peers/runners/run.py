"""Times a Python peer for the driver.

Usage: run.py ROW RULES; process.go describes the lines that follow.
Each peer has a virtual environment of its own, so each is imported where it is used.
"""

import asyncio
import json
import os
import re
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypedDict


class Rules(TypedDict):
    entities: list[str]
    patterns: list[str]


Check = Callable[[str], Awaitable[bool]]


def ascii_patterns(rules: Rules) -> list[str]:
    """Give digits and word boundaries RE2's meaning, which is also the faster one."""
    return ["(?a)" + pattern for pattern in rules["patterns"]]


def searcher(rules: Rules) -> Callable[[str], bool]:
    """Try every pattern, even after a match, as NeMo's rail and our regex guard do."""
    patterns = [re.compile(pattern) for pattern in ascii_patterns(rules)]
    return lambda text: bool([pattern for pattern in patterns if pattern.search(text)])


def presidio(rules: Rules) -> Check:
    import tldextract
    from presidio_analyzer import AnalyzerEngine, RecognizerRegistry
    from presidio_analyzer.nlp_engine import NoOpNlpEngine

    # The email recogniser would download the public suffix list. This uses the bundled one.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)

    engine = NoOpNlpEngine(models=[{"lang_code": "en", "model_name": "no_op"}])
    registry = RecognizerRegistry()
    registry.load_predefined_recognizers(nlp_engine=engine, languages=["en"])
    registry.recognizers = registry.get_recognizers("en", entities=rules["entities"])
    analyzer = AnalyzerEngine(registry=registry, nlp_engine=engine)

    async def check(text: str) -> bool:
        return bool(analyzer.analyze(text, language="en", entities=rules["entities"]))

    return check


def lovia(rules: Rules) -> Check:
    from lovia import Agent, GuardrailTripped, Message, RunContext
    from lovia.guardrails import check_input_guardrails

    search = searcher(rules)

    def guard(messages: list[Message], _: RunContext[None]) -> bool:
        return any(search(m.content) for m in messages if isinstance(m.content, str))

    agent: Agent[None] = Agent(name="benchmark", input_guardrails=[guard])
    context = RunContext(deps=None, entries=[], agent=agent)

    async def check(text: str) -> bool:
        messages = [Message(role="user", content=text)]
        try:
            await check_input_guardrails(agent.input_guardrails, messages, context)
        except GuardrailTripped:
            return True
        return False

    return check


def nemo(rules: Rules) -> Check:
    from nemoguardrails import Guardrails, RailsConfig
    from nemoguardrails.rails.llm.options import RailStatus, RailType

    detection = {"input": {"patterns": ascii_patterns(rules)}}
    rails = {"config": {"regex_detection": detection}, "input": {"flows": ["regex check input"]}}
    config = RailsConfig.from_content(config={"models": [], "rails": rails})
    # IORails is its accelerated engine, which skips the Colang runtime.
    engine = Guardrails(config, require_iorails=True)

    async def check(text: str) -> bool:
        result = await engine.check_async([{"role": "user", "content": text}], [RailType.INPUT])
        return bool(result.status == RailStatus.BLOCKED)

    return check


def guardrails_ai(rules: Rules) -> Check:
    # Only this file turns its metrics off for good. The driver gives the runner a scratch home.
    with (Path.home() / ".guardrailsrc").open("x") as settings_file:
        settings_file.write("enable_metrics=false\nuse_remote_inferencing=false\n")
    os.environ["GUARDRAILS_RUN_SYNC"] = "true"

    from guardrails import Guard, OnFailAction, settings
    from guardrails.validators import FailResult, PassResult, Validator, register_validator

    settings.disable_tracing = True
    search = searcher(rules)

    # Its RegexMatch can only require a pattern, and generates a matching string on every call.
    @register_validator(name="deny-patterns", data_type="string")
    class DenyPatterns(Validator):
        def _validate(self, value: str, metadata: dict[str, Any]) -> PassResult | FailResult:
            return FailResult(error_message="denied pattern") if search(value) else PassResult()

    guard = Guard().use(DenyPatterns(on_fail=OnFailAction.NOOP))

    async def check(text: str) -> bool:
        return not guard.validate(text).validation_passed

    return check


PEERS = {"presidio": presidio, "lovia": lovia, "nemo": nemo, "guardrails-ai": guardrails_ai}


def stay_offline(event: str, _: tuple[object, ...]) -> None:
    """End the process, since a peer could catch an exception and hide the attempt."""
    if event in {"socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"}:
        print(f"it does not run offline: it called {event}", file=sys.stderr, flush=True)
        os._exit(1)


async def serve(check: Check, answer: Callable[[str], object]) -> None:
    texts: list[str] = []
    for line in sys.stdin.buffer:
        order = json.loads(line)
        texts, budget = order.get("texts", texts), order["budget"]
        batch = texts[: order["count"]] * order["laps"]
        flagged: list[bool] = []
        start = time.perf_counter()
        for text in batch:
            flagged.append(await check(text))
            if budget and time.perf_counter() - start > budget:
                break
        answer(json.dumps({"seconds": time.perf_counter() - start, "flagged": flagged}))


def main() -> None:
    sys.addaudithook(stay_offline)
    # Whatever a peer prints must not be taken for an answer.
    answers, sys.stdout = sys.stdout, sys.stderr
    check = PEERS[sys.argv[1]](json.loads(sys.argv[2]))
    asyncio.run(serve(check, lambda line: print(line, file=answers, flush=True)))


if __name__ == "__main__":
    main()
