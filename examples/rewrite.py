"""Your own draft, revised against a rubric. No code can check it, so a model marks it and says what to improve."""

from choice import MODEL

from swarms_tot import Budget, TreeOfThoughts

TASK = "Tell customers in under 60 words that the service is down on 3 May, 02:00-04:00 UTC, and that no data is lost."
DRAFT = "Please be advised that, due to necessary operations, there may at some point in May be some unavailability."

agent = TreeOfThoughts(
    model_name=MODEL,
    search_algorithm="refine",
    rubric={"has every fact": 2, "plain words": 1},
    good_enough=0.9,
    budget=Budget(calls=15),
)
result = agent.search(TASK, start=DRAFT)

for version in result.best_node.lineage():
    print(f"{'unrated' if version.score is None else f'{version.score:.2f}'}: {version.content}")
