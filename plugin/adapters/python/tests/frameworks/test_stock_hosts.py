"""The Python snippets in docs/hosts.md, run as printed, up to the result that a model would be given."""

import ast
import inspect
import re
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest
from agents import RunContextWrapper
from agents.tool_context import ToolContext
from host import FULL, PARTIAL

pytestmark = pytest.mark.anyio

HOSTS = (Path(__file__).parents[5] / "docs/hosts.md").read_text()
TOPIC = {"topic": "weight_bearing"}


async def run_snippet(heading, patient, caplog):
    source = re.search(rf"### {heading}\n.*?```python\n(.*?)```", HOSTS, re.DOTALL)[1]
    source = source.replace("/usr/local/bin/unsay", str(patient.command)).replace("/var/lib/unsay", str(patient.home))
    # Left unset, the voice detector and turn detector would load or call LiveKit's models.
    source = source.replace("])  # and your models", '], vad=None, turn_handling={"turn_detection": "manual"})')
    names = {}
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        if inspect.isawaitable(
            rest := eval(compile(source, "hosts.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
        ):
            await rest
    assert [str(warning.message) for warning in warned if warning.filename == "hosts.md"] == []
    assert "deprecated" not in caplog.text
    return SimpleNamespace(**names)


async def assert_corrects(patient, ask):
    assert PARTIAL in str(await ask())
    await patient.publish("weight_bearing", FULL)
    await patient.sees("weight_bearing", "received", owed=True)
    assert re.search(f"Wait.*{PARTIAL}.*{FULL}", str(await ask()))
    await patient.sees("weight_bearing", "given")


async def test_livekit(patient, caplog):
    [toolset] = (await run_snippet("LiveKit Agents for Python", patient, caplog)).session.tools
    try:
        [tool] = [tool for tool in (await toolset.setup()).tools if tool.id == "get_instruction"]
        await assert_corrects(patient, lambda: tool(raw_arguments=TOPIC))
    finally:
        await toolset.aclose()


async def test_pipecat(patient, caplog):
    host = await run_snippet("Pipecat", patient, caplog)
    [tool] = [tool for tool in host.context.tools.standard_tools if tool.name == "get_instruction"]

    async def ask():
        results = []

        async def keep(result, **_):
            results.append(result)

        call = SimpleNamespace(function_name=tool.name, tool_call_id="1", arguments=TOPIC, result_callback=keep)
        await tool.handler(call)
        return results

    try:
        await assert_corrects(patient, ask)
    finally:
        await host.client.close()


async def test_openai_agents(patient, caplog):
    host = await run_snippet("OpenAI Agents", patient, caplog)
    try:
        [tool] = [t for t in await host.agent.get_all_tools(RunContextWrapper(None)) if t.name == "get_instruction"]
        arguments = '{"topic": "weight_bearing"}'
        call = ToolContext(None, tool_name=tool.name, tool_call_id="1", tool_arguments=arguments)
        await assert_corrects(patient, lambda: tool.on_invoke_tool(call, arguments))
    finally:
        await host.unsay.cleanup()
