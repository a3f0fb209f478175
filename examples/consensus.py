"""A question that no code checks, asked until one answer is three votes ahead."""

from choice import MODEL

from swarms_tot import TreeOfThoughts

TASK = """An empty tank holds 1,200 litres. From 12:00 a pipe brings 12 litres a minute, and from 12:30 a leak
loses 2 litres a minute. When is the tank full? Answer as HH:MM."""

result = TreeOfThoughts(model_name=MODEL, search_algorithm="consensus").search(TASK)

print(f"{result.answer} (solved: {result.solved}, agreement: {result.agreement:.0%}, {result.llm_calls} calls)")
for answer, votes in result.votes.items():
    print(f"  {votes} for {answer}")
