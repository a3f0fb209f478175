"""The sub-agent that plans the stages."""

from swarms_tot.roles import schemas
from swarms_tot.roles.questions import Planning
from swarms_tot.roles.subagent import SubAgent
from swarms_tot.tree import ThoughtNode


async def plan(agent: SubAgent, question: Planning, root: ThoughtNode) -> list[str] | None:
    """None when the budget refuses the call. A search cannot go on without its plan, so a failure is raised."""
    called = await agent.ask(question, schemas.plan_of(question.most), [root])
    if called.failure:
        raise called.failure
    return [stage.strip() for stage in called.value["stages"]] if called.value else None
