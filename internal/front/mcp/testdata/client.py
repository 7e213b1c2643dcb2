"""Visits a shop with the official Python SDK, as visit in sdk_test.go does, and prints what it saw."""

import base64
import json
import os
import sys
from typing import Any

import anyio
from mcp import Client, StdioServerParameters, types


async def accept(_context: Any, _params: Any) -> types.ElicitResult:
    return types.ElicitResult(action="accept", content={})


async def visit(client: Any) -> dict[str, str]:
    seen = {"version": client.protocol_version, "instructions": client.instructions}

    async def call(label: str, name: str, **arguments: str) -> Any:
        result = await client.call_tool(name, arguments)
        seen[label] = result.model_dump_json(by_alias=True, exclude_none=True)
        return result.structured_content

    seen["tools"] = " ".join(sorted(tool.name for tool in (await client.list_tools()).tools))
    customer = await call("customer", "customer")
    await call("mail", "mail", to=customer["email"])
    await call("write back", "mail", to=customer["key"])
    await call("leak", "mail", to=os.environ["SHOP_SECRET"])
    for name in ("page", "poisoned", "refund"):
        await call(name, name)
    seen["resource"] = base64.b64decode((await client.read_resource("shop://env")).contents[0].blob).decode()
    seen["prompt"] = (await client.get_prompt("greet")).messages[0].content.text
    return seen


async def main(mode: str, target: str, *args: str) -> None:
    server = StdioServerParameters(command=target, args=list(args), env=dict(os.environ)) if args else target
    async with Client(server, mode=mode, elicitation_callback=accept) as client:
        print(json.dumps(await visit(client)))


anyio.run(main, *sys.argv[1:])
