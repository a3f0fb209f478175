"""Three searches in a graph, on one budget. Two argue side by side, and the third decides."""

from choice import MODEL
from swarms import GraphWorkflow

from swarms_tot import SharedBudget, TreeOfThoughts

TASK = "Should a team of five move its monolith to microservices this year?"
ROLES = {"For": "Make the case for it.", "Against": "Make the case against it.", "Decision": "Weigh both, and decide."}

budget = SharedBudget(calls=20)
agents = [TreeOfThoughts(name, model_name=MODEL, system_prompt=role, budget=budget) for name, role in ROLES.items()]
graph = GraphWorkflow()
graph.add_nodes(agents)
graph.add_edge("For", "Decision")
graph.add_edge("Against", "Decision")

print(f"Decision: {graph.run(TASK)['Decision']}")
for agent in agents:
    cost = "an unknown price" if agent.cost_usd is None else f"${agent.cost_usd:.4f}"
    print(f"{agent.name}: {agent.last_result.llm_calls} calls, at {cost}")
print(f"In all: {budget.spent.calls} of 20 calls")
