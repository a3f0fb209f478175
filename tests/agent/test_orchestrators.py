"""Real orchestrators. Many swallow errors, so each test shows what the search saw and where its answer went."""

import asyncio
import json
import re
import threading

import pytest
import swarms
from swarms.structs import multi_agent_exec as helpers
from swarms.structs.agent_registry import AgentRegistry
from swarms.structs.async_subagent import SubagentRegistry
from swarms.structs.auction_swarm import AuctionSwarm
from swarms.structs.hiearchical_swarm import _ORDER_BATCH_SCHEMA
from swarms.structs.ma_blocks import find_agent_by_id, find_agent_by_name, run_agent
from swarms.structs.phased_fan_out_workflow import PhasedFanOutWorkflow
from swarms.structs.planner_worker_swarm import PlannerWorkerSwarm

from tests.agent.world import ANSWER, MODEL, TASK, once, solution_of
from tests.support.server import call


def said(conversation, name):
    return [turn["content"] for turn in conversation.conversation_history if turn["role"] == name]


def test_sequential(world):
    flow = swarms.SequentialWorkflow(agents=[world.agent("Before"), world.tot(), world.agent("After")])
    flow.run(TASK)
    assert world.searched(TASK, "NOTE-OF-Before")
    assert ANSWER in world.heard_by("After")
    assert said(flow.agent_rearrange.conversation, "Tree") == [ANSWER]


def test_sequential_as_a_stream(world):
    flow = swarms.SequentialWorkflow(agents=[world.tot("First"), world.tot("Second")])
    assert "".join(flow.run_stream(TASK)) == ANSWER * 2
    assert world.searched(TASK, ANSWER)


@pytest.mark.parametrize("streamed", [False, True])
def test_concurrent(world, streamed):
    chunks = []
    flow = swarms.ConcurrentWorkflow(agents=[world.tot(), world.tot("Other")])
    flow.run(TASK, streaming_callback=(lambda *chunk: chunks.append(chunk)) if streamed else None)
    assert world.searched(TASK)
    assert said(flow.conversation, "Tree") == said(flow.conversation, "Other") == [ANSWER]
    assert [text for name, text, _ in chunks if name == "Tree" and text] == [ANSWER] * streamed


def test_majority_voting(world):
    vote = swarms.MajorityVoting(agents=[world.tot(), world.agent("Peer")], consensus_agent_model_name=MODEL)
    vote.run(TASK)
    assert world.searched(TASK)
    assert f"Tree: {ANSWER}" in world.heard_by("Staff")


def test_graph(world):
    tot = world.tot()
    graph = swarms.GraphWorkflow()
    graph.add_nodes([world.agent("Left"), world.agent("Right"), tot, world.agent("After")])
    for edge in (("Left", "Tree"), ("Right", "Tree"), ("Tree", "After")):
        graph.add_edge(*edge)
    assert graph.run(TASK)["Tree"] == ANSWER
    assert world.searched(TASK, "NOTE-OF-Left", "NOTE-OF-Right")
    assert ANSWER in world.heard_by("After")
    assert graph.usage["total_tokens"] == 120 * len(world.server.requests)


def test_rearrange(world):
    agents = [world.agent("Before"), world.tot(), world.agent("Peer"), world.agent("After")]
    swarms.AgentRearrange(agents=agents, flow="Before -> Tree, Peer -> After").run(TASK)
    assert world.searched(TASK, "NOTE-OF-Before")
    assert ANSWER in world.heard_by("After")


def test_rearrange_on_several_tasks_at_once(world):
    flow = swarms.AgentRearrange(
        agents=[world.agent("Before"), world.tot()], flow="Before -> Tree", output_type="final"
    )
    assert flow.concurrent_run([f"PUZZLE-{n}" for n in range(3)]) == [solution_of(n) for n in range(3)]


def test_mixture_worker(world):
    agents = [world.tot(), world.agent("Peer")]
    swarms.MixtureOfAgents(agents=agents, aggregator_agent=world.agent("Judge"), layers=2).run(TASK)
    assert world.searched(TASK, "NOTE-OF-Peer")
    assert ANSWER in world.heard_by("Judge")


def test_mixture_aggregator(world):
    agents = [world.agent("Left"), world.agent("Right")]
    assert swarms.MixtureOfAgents(agents=agents, aggregator_agent=world.tot(), layers=1).run(TASK) == ANSWER
    assert world.searched(TASK, "NOTE-OF-Left", "NOTE-OF-Right")


def test_hierarchical_worker(world):
    world.script["OrderBatch"] = {"orders": [{"agent_name": "Tree", "task": "ORDER-OF-Director"}]}
    tot = world.tot(output_type="dict")
    swarm = swarms.HierarchicalSwarm(agents=[tot], director_model_name=MODEL, multi_agent_prompt_improvements=True)
    swarm.run(TASK)
    assert world.searched(TASK, "ORDER-OF-Director")
    assert said(swarm.conversation, "Tree") == [ANSWER]
    assert world.calls("ProposeThoughts")[0].texts[0] == tot.system_prompt != world.tot().system_prompt


@pytest.mark.parametrize("how", ["tools_list_dictionary", "answer_schema"])
def test_hierarchical_director(world, how):
    world.script["OrderBatch"] = {"orders": [{"agent_name": "Worker", "task": "ORDER-OF-Tree"}]}
    director = world.tot()
    setattr(director, how, swarms.schemas.hs_schemas.OrderBatch if how == "answer_schema" else [_ORDER_BATCH_SCHEMA])
    swarm = swarms.HierarchicalSwarm(director=director, agents=[world.agent("Worker")])
    swarm.run(TASK)
    assert world.searched(TASK, "Worker")
    assert "ORDER-OF-Tree" in world.heard_by("Worker")
    assert said(swarm.conversation, "Worker") == ["NOTE-OF-Worker"]


def test_group_chat(world):
    def respond(seen):
        peer_has_spoken = "NOTE-OF-Peer" in seen.prompt
        return {"score": float(peer_has_spoken and ANSWER not in seen.prompt), "message": ANSWER}

    world.script["Peer"] = once("respond", {"score": 0.9, "message": "NOTE-OF-Peer"}, then="")
    world.script["respond"] = respond
    chat = swarms.GroupChat(agents=[world.tot(), world.agent("Peer")], max_loops=6)
    chat.run(TASK)
    assert world.searched(TASK, "NOTE-OF-Peer")
    assert [turn["content"] for turn in chat.conversation.conversation_history] == [TASK, "NOTE-OF-Peer", ANSWER]


def test_group_chat_hears_a_checked_answer_once(world):
    world.script["Peer"] = call("respond", {"score": 0, "message": ""})
    tot = world.tot(check_answer=lambda task, answer: answer == ANSWER)
    chat = swarms.GroupChat(agents=[tot, world.agent("Peer")], max_loops=6)
    chat.run(TASK)
    assert said(chat.conversation, "Tree") == [ANSWER]


def test_round_robin(world):
    swarms.RoundRobinSwarm(agents=[world.agent("Before"), world.tot(), world.agent("After")]).run(TASK)
    assert world.searched(TASK, "NOTE-OF-Before")
    assert ANSWER in world.heard_by("After")


def test_multi_agent_router(world):
    world.script["Staff"] = json.dumps({"handoffs": [{"agent_name": "Tree", "task": f"Routed: {TASK}"}]})
    tot = world.tot(description="Good at puzzles")
    router = swarms.MultiAgentRouter(agents=[tot, world.agent("Peer")], model=MODEL)
    router.run(TASK)
    assert "Tree: Good at puzzles" in world.heard_by("Staff")
    assert world.searched(f"Routed: {TASK}")
    assert said(router.conversation, "Tree") == [ANSWER]


def test_spreadsheet(world):
    report = swarms.SpreadSheetSwarm(agents=[world.tot(), world.agent("Peer")], max_loops=2).run(TASK)
    assert world.searched(TASK)
    assert [row["result"] for row in report["outputs"] if row["agent_name"] == "Tree"] == [ANSWER] * 2


def test_debate(world):
    debate = swarms.DebateWithJudge(agents=[world.agent("Pro"), world.tot("Con"), world.tot("Judge")], max_loops=1)
    debate.run(TASK)
    assert world.searched(TASK, "NOTE-OF-Pro", ANSWER)
    assert said(debate.conversation, "Con") == said(debate.conversation, "Judge") == [ANSWER]


def test_council(world):
    swarms.LLMCouncil(council_members=[world.tot(), world.agent("Peer")], chairman_model=MODEL, verbose=False).run(TASK)
    assert world.searched(TASK, "NOTE-OF-Peer")
    assert ANSWER in world.heard_by("Peer")
    assert ANSWER in world.heard_by("Staff")


def test_advisor(world):
    swarms.AdvisorSwarm(advisor_agent=world.tot(), executor_agent=world.agent("Doer")).run(TASK)
    assert world.searched(TASK)
    assert ANSWER in world.heard_by("Doer")


def test_advisors_executor(world):
    swarm = swarms.AdvisorSwarm(advisor_agent=world.agent("Sage"), executor_agent=world.tot(), output_type="final")
    assert swarm.run(TASK) == ANSWER
    assert world.searched(TASK, "NOTE-OF-Sage")


def test_planner_worker(world):
    first = {"title": "first", "description": TASK}
    second = {"title": "second", "description": "Go on.", "depends_on_titles": ["first"]}
    world.script["PlannerTaskSpec"] = {"plan": "Two parts.", "tasks": [first, second]}
    PlannerWorkerSwarm(agents=[world.tot()], planner_model_name=MODEL, judge_model_name=MODEL).run("A goal")
    assert world.searched(TASK)
    assert world.searched("Go on.", ANSWER)
    assert f"[completed] first: {ANSWER}" in world.calls("CycleVerdict")[0].prompt


@pytest.mark.parametrize("confidence", [0.9, 0.1])
def test_auction(world, confidence):
    world.script["Peer"] = once("bid", {"confidence": 0.5, "estimated_cost": 1}, then="NOTE-OF-Peer")
    world.script["bid"] = {"confidence": confidence, "estimated_cost": 1}
    tot, wins = world.tot(output_type="final"), confidence > 0.5
    auction = AuctionSwarm(agents=[tot, world.agent("Peer")], output_type="final", print_on=False)
    assert auction.run(TASK) == (ANSWER if wins else "NOTE-OF-Peer")
    assert all(TASK in seen.prompt for seen in world.calls("bid"))
    assert world.searched(TASK) == wins
    assert tot.usage["total_tokens"] == 120 * (1 + 3 * wins)


def test_phased_fan_out_rebuilds_the_agent(world, monkeypatch):
    def phase(step, agent, prompt):
        return {"title": step, "steps": [{"id": step, "agent": agent, "prompt": prompt}]}

    phases = [phase("one", "Before", "{task}"), phase("two", "Tree", "{task} {one}")]
    plan = {"name": "plan", "description": "", "phases": phases, "return_steps": ["two"]}
    replies = iter([json.dumps(plan)])
    world.script["Lead"] = lambda seen: next(replies, None)
    checked = []
    tot = world.tot(
        check_answer=lambda task, answer: checked.append(answer) or True,
        agent_kwargs=world.server.agent_kwargs | {"llm_api_key": "sk-own-key-1"},
    )
    PhasedFanOutWorkflow(lead_agent=world.agent("Lead"), agents=[world.agent("Before"), tot]).run(TASK)
    assert world.searched(TASK, "NOTE-OF-Before")
    assert ANSWER in world.heard_by("Lead")
    assert checked == [ANSWER]
    assert world.calls("FinalAnswer")[0].headers["authorization"] == "Bearer sk-own-key-1"


@pytest.mark.parametrize("kind", ["SequentialWorkflow", "ConcurrentWorkflow", "RoundRobin", "AgentRearrange"])
def test_swarm_router_and_its_usage(world, kind):
    agents = [world.agent("Before"), world.tot()]
    router = swarms.SwarmRouter(agents=agents, swarm_type=kind, rearrange_flow="Before -> Tree")
    assert ANSWER in str(router.run(TASK))
    assert world.searched(TASK, "" if kind == "ConcurrentWorkflow" else "NOTE-OF-Before")
    assert router.usage["total_tokens"] == 120 * len(world.server.requests) == 480


def test_social_algorithm(world):
    def relay(agents, task, **kwargs):
        return agents[1].run(f"{task} {agents[0].run(task)}")

    swarm = swarms.SocialAlgorithms(agents=[world.agent("Before"), world.tot()], social_algorithm=relay)
    assert ANSWER in str(swarm.run(TASK).final_outputs)
    assert world.searched(TASK, "NOTE-OF-Before")


RUNNERS = {
    "run_agent": lambda agent: run_agent(agent, TASK),
    "run_single_agent": lambda agent: helpers.run_single_agent(agent, TASK),
    "run_agent_async": lambda agent: asyncio.run(helpers.run_agent_async(agent, TASK)),
    "concurrently": lambda agent: helpers.run_agents_concurrently([agent], TASK)[0],
    "concurrently_async": lambda agent: asyncio.run(helpers.run_agents_concurrently_async([agent], TASK))[0],
    "multiprocess": lambda agent: helpers.run_agents_concurrently_multiprocess([agent], TASK)[0],
    "grid": lambda agent: helpers.batched_grid_agent_execution([agent], [TASK])[0],
    "different_tasks": lambda agent: helpers.run_agents_with_different_tasks([(agent, TASK)])[0],
    "batch": lambda agent: swarms.batch_agent_execution([agent], [TASK])[0],
}


@pytest.mark.parametrize("runner", RUNNERS)
def test_run_helpers(world, runner):
    assert RUNNERS[runner](world.tot()) == ANSWER
    assert world.searched(TASK)


def test_registries(world):
    tot = world.tot(description="Good at puzzles")
    registry = AgentRegistry(agents=[tot])
    assert registry.get("Tree") is find_agent_by_name([tot], "Tree") is find_agent_by_id([tot], tot.id) is tot
    assert "Tree" in json.loads(registry.agents_to_json())
    assert "Good at puzzles" in helpers.get_agents_info([tot])
    subagents = SubagentRegistry()
    subagents.spawn(tot, TASK)
    assert subagents.gather() == [ANSWER]
    subagents.shutdown()


def test_as_another_agents_tool(world):
    tot = world.tot()

    def think_hard(problem: str) -> str:
        """Solve a hard problem.

        Args:
            problem: The whole problem.
        """
        return tot.run(problem)

    world.script["Boss"] = once("think_hard", {"problem": TASK}, then="Done.")
    world.agent("Boss", tools=[think_hard], max_loops=2).run("Ask for help.")
    assert world.searched(TASK)
    assert ANSWER in world.heard_by("Boss")


def test_parallel_handoffs_do_not_cross(world):
    count = 8
    all_are_answering = threading.Barrier(count, timeout=120)
    handoffs = [{"agent_name": "Tree", "task": f"PUZZLE-{n}", "reasoning": "Hard."} for n in range(count)]
    world.script["Boss"] = once("handoff_task", {"handoffs": handoffs}, then="Done.")
    world.script["FinalAnswer"] = lambda seen: all_are_answering.wait() * 0 or None
    boss = world.agent("Boss", handoffs=[world.tot()])
    boss.run("Share these out.")
    pairs = re.findall(r"Task: PUZZLE-(\d)\s+Response:\s+SOLVED-(\d)", boss.short_memory.get_str())
    assert set(pairs) == {(str(n), str(n)) for n in range(count)}


def test_refine_hands_on_only_the_answer_that_passed(world):
    world.script["WriteAnswer"] = lambda seen: {
        "reasoning": "",
        "answer": ANSWER if "WRONG" in seen.prompt else "WRONG",
    }
    tot = world.tot(search_algorithm="refine", check_answer=lambda task, answer: answer == ANSWER)
    swarms.SequentialWorkflow(agents=[world.agent("Before"), tot, world.agent("After")]).run(TASK)
    assert "NOTE-OF-Before" in world.calls("WriteAnswer")[0].prompt
    assert ANSWER in world.heard_by("After") and "WRONG" not in world.heard_by("After")
