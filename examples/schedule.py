"""An order of jobs with the least cost of lateness. A checker refuses what is no order, and code prices the rest."""

import re

from choice import MODEL

from swarms_tot import Budget, TreeOfThoughts, Verdict

JOBS = {"A": (4, 6, 3), "B": (2, 4, 5), "C": (6, 9, 2), "D": (3, 7, 4), "E": (5, 18, 1)}
TASK = (
    "One machine does these jobs, one at a time. Order them so that lateness costs least, and give only the letters.\n"
    + "\n".join(f"{job}: {hours} hours, due at {due}, {fine} an hour late" for job, (hours, due, fine) in JOBS.items())
)


def is_an_order(task: str, answer: str) -> bool | Verdict:
    return sorted(re.findall("[A-Z]", answer)) == sorted(JOBS) or Verdict.invalid("Give each job's letter once.")


def lateness(task: str, answer: str) -> tuple[int, str]:
    clock, fines = 0, {}
    for job in re.findall("[A-Z]", answer):
        hours, due, fine = JOBS[job]
        clock += hours
        fines[job] = max(0, clock - due) * fine
    return sum(fines.values()), ", ".join(f"{job} costs {cost}" for job, cost in fines.items() if cost)


agent = TreeOfThoughts(
    model_name=MODEL, search_algorithm="refine", check_answer=is_an_order, minimize=lateness, budget=Budget(calls=12)
)
result = agent.search(TASK, start="A B C D E")

print(f"{result.answer} costs {result.best_node.objective:g}, down from {result.root.children[0].objective:g}")
