# /// script
# requires-python = ">=3.10"
# dependencies = ["mcp==2.4.1"]
# ///
"""Lists and calls every tool: client.py TENON_OR_URL TOKEN CALLS_AS_JSON."""

import asyncio
import json
import os
import sys

import httpx2
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client


async def main(target, token, calls):
    if target.startswith("http://"):
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False)
        transport = streamable_http_client(target, http_client=http)
    else:
        transport = stdio_client(StdioServerParameters(command=target, args=["serve"], env=dict(os.environ)))
    async with transport as streams, ClientSession(streams[0], streams[1]) as session:
        await session.initialize()
        tools = (await session.list_tools()).tools
        assert all(tool.output_schema for tool in tools)
        assert {tool.name for tool in tools} == {name for name, _, _ in calls}
        for name, arguments, fragment in calls:
            result = await session.call_tool(name, json.loads(arguments))
            assert not result.is_error, result
            assert fragment in json.dumps(result.structured_content, separators=(",", ":")), result
        print(f"called {len(tools)} tools")


asyncio.run(main(sys.argv[1], sys.argv[2], json.loads(sys.argv[3])))
