"""Tools and real MCP servers, as a search calls them."""

import json

import psutil
import pytest

from swarms_tot import Budget, TreeOfThoughts, Verdict
from swarms_tot.errors import SettingsError
from swarms_tot.models import FunctionCall
from swarms_tot.testing import ScriptedModel
from swarms_tot.tools import MCPServer
from tests.support.mcp_server import KEY
from tests.support.searching import asked, search
from tests.tools.test_mcp import COMMAND, serving

ONE_STEP = {"max_depth": 1, "num_thoughts": 1}


@pytest.fixture(scope="module")
def url():
    with serving() as address:
        yield f"{address}/mcp"


def calling(name, **arguments):
    """Calls the tool unless the prompt shows its result."""
    wanted = FunctionCall(name, json.dumps(arguments))
    return ScriptedModel(respond=lambda r: wanted if len(r.functions) > 1 and f"{name}(" not in r.prompt else None)


def test_a_server_is_started_for_the_search_and_its_calls_are_recorded():
    children = set(psutil.Process().children())
    result = search(model=calling("add", a=2, b=3), tools=[MCPServer(COMMAND)], **ONE_STEP)
    (call,) = result.best_node.tool_calls
    assert (call.name, call.arguments, call.observation, call.failed) == ("add", {"a": 2, "b": 3}, "5", False)
    assert set(psutil.Process().children()) <= children


@pytest.mark.parametrize("key", ["mcp_url", "mcp_urls"])
def test_agent_kwargs_name_servers_and_their_calls_are_counted(url, key, tmp_path):
    kwargs = {key: url if key == "mcp_url" else [url], "mcp_api_key": KEY}
    model = ScriptedModel(respond=lambda r: FunctionCall("add", '{"a": 1}') if len(r.functions) > 1 else None)
    agent = TreeOfThoughts(model=model, agent_kwargs=kwargs, **ONE_STEP)
    result = agent.search("Add.", checkpoint=tmp_path / "ckpt")
    assert len(result.best_node.tool_calls) == 4 and result.llm_calls == 7 <= agent.max_calls(retries=False)
    assert agent.search("Add.", checkpoint=tmp_path / "ckpt").best_node.tool_calls == result.best_node.tool_calls
    assert len(model.requests) == 7 and KEY not in f"{agent.to_dict()}{result.to_dict()}"
    assert agent.search("Add.", budget=Budget(calls=7)).llm_calls == 4


def test_a_servers_error_goes_to_the_model(url):
    server = MCPServer(url, headers={"Authorization": KEY})
    (call,) = search(model=calling("refuse"), tools=[server], **ONE_STEP).best_node.tool_calls
    assert call.failed and "No such town" in call.observation and KEY not in call.observation


def test_clashing_names_and_servers_that_refuse_stop_the_search_before_any_call(url):
    def add(a: int):
        """Another."""

    model, server = ScriptedModel(), MCPServer(url, headers={"Authorization": KEY})
    for tools, complaint in [
        ([add, server], "add is taken"),
        ([server, server], "is taken"),
        ([MCPServer(url)], "401"),
    ]:
        with pytest.raises(SettingsError, match=complaint):
            search(model=model, tools=tools)
    with pytest.raises(SettingsError, match="MCPServer"):
        TreeOfThoughts(agent_kwargs={"mcp_url": {"url": url}})
    assert not model.requests


@pytest.mark.parametrize("algorithm", ["best_first", "refine"])
@pytest.mark.parametrize("in_a_folder", [False, True])
def test_a_node_that_is_asked_again_still_has_its_tool_results(algorithm, in_a_folder, tmp_path):
    calls, verdicts = [], iter([Verdict.invalid("No."), Verdict.invalid("No."), Verdict.solved()])

    def weather(town: str):
        """The weather."""
        calls.append(town)
        return "hail"

    model = calling("weather", town="Oakford")
    settings = {
        "search_algorithm": algorithm,
        "evaluation_strategy": "none",
        "workdir": (in_a_folder and tmp_path) or None,
    }
    result = search(model=model, tools=[weather], verifier=lambda *_: next(verdicts), breadth=1, **settings, **ONE_STEP)
    assert result.verified and calls == ["Oakford"] and "hail" in asked(model, "generator")[-1].prompt
