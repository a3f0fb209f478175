"""A review of a proposal. Three lines of argument are marked on a rubric, and one review draws on them all."""

from choice import MODEL

from swarms_tot import Budget, TreeOfThoughts

TASK = """Review this proposal against its alternatives, and end with a recommendation.

Our orders table has 900 million rows, and reports on it slow the checkout down. We propose to stream
its changes into a column store and to run all reports there. Two engineers would build this in six
weeks. Reports may lag by five minutes. We would switch all teams over on one weekend."""

agent = TreeOfThoughts(
    model_name=MODEL,
    system_prompt="You are a staff engineer who reviews designs.",
    stages=["Choose one course: the proposal, or an alternative to it", "Weigh that course's costs and risks"],
    rubric={"relevance": 2, "depth": 1, "feasibility": 2},
    evaluation_strategy="batch",
    synthesize=True,
    budget=Budget(calls=40),
)
result = agent.search(TASK)

for solution in result.solutions:
    print(solution.steps[0])
    for criterion, mark in solution.marks.items():
        print(f"  {criterion} {mark.score:.1f}: {mark.reason}")
print(f"\n{result.answer}")
