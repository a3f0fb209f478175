"""A function written against unit tests. The model is shown its code and pytest's output, and mends it.

The model's code runs in a sandbox. It needs pytest.
"""

import tempfile
from pathlib import Path

from choice import MODEL

from swarms_tot import Budget, TreeOfThoughts, checks

TESTS = """
from intervals import merge

def test_nothing(): assert merge([]) == []
def test_overlapping(): assert merge([(1, 3), (2, 6), (8, 9)]) == [(1, 6), (8, 9)]
def test_unsorted_and_touching(): assert merge([(4, 5), (1, 4)]) == [(1, 5)]
def test_one_inside_another(): assert merge([(1, 9), (2, 3)]) == [(1, 9)]
"""

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "test_intervals.py").write_text(TESTS)
    agent = TreeOfThoughts(
        model_name=MODEL,
        search_algorithm="refine",
        check_answer=checks.command("pytest -q", file="intervals.py", folder=folder),
        budget=Budget(calls=8),
    )
    result = agent.search(f"Write intervals.py, as Python code and nothing else, to pass these tests:{TESTS}")

for node in result.root.walk():
    if node.status == "rejected":
        print(f"# attempt {node.id} passed {node.score or 0:.0%} of the tests")
print(f"# verified: {result.verified}\n{result.answer}")
