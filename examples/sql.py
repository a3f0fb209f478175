"""A query against a real SQLite database. The model explores it with a tool, and the database checks the answer."""

import sqlite3
from contextlib import closing
from itertools import count

from choice import MODEL

from swarms_tot import Budget, TreeOfThoughts, Verdict

SHOP = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE orders (customer INTEGER REFERENCES customers, cents INTEGER, state TEXT);
INSERT INTO customers VALUES (1, 'Ada'), (2, 'Ben'), (3, 'Cy');
INSERT INTO orders VALUES (1, 1200, 'paid'), (1, 500, 'refunded'), (2, 700, 'paid'), (2, 300, 'paid');
"""
TASK = "Write one SQLite query, and nothing else, for each customer's name and the cents they have paid, even if none."
READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)


def query(sql: str) -> list[tuple]:
    """Run a SELECT on the shop's database, and give up to 50 rows. The table sqlite_master has the schema."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(SHOP)
        # A model's query may only read, and not for ever.
        database.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in READING else sqlite3.SQLITE_DENY)
        ticks = count()
        database.set_progress_handler(lambda: next(ticks) > 1000, 1000)
        return database.execute(sql).fetchmany(50)


def check(task: str, answer: str) -> Verdict:
    """What must hold of the right rows, without knowing them."""
    try:
        rows = query(answer)
    except sqlite3.Error as error:
        return Verdict.invalid(f"SQLite says: {error}", score=0)
    if not all(len(row) == 2 and isinstance(row[1], int) for row in rows):
        return Verdict.invalid(f"Each row must be a name and a whole number, but it gave {rows}.", score=0.25)
    if len(rows) != 3:
        return Verdict.invalid(f"There are 3 customers, but it gave {rows}.", score=0.5)
    if sum(cents for _, cents in rows) != 2200:
        return Verdict.invalid(f"The books show 2200 cents in all, but it gave {rows}.", score=0.75)
    return Verdict.solved()


agent = TreeOfThoughts(
    model_name=MODEL, search_algorithm="refine", tools=[query], check_answer=check, budget=Budget(calls=20)
)
result = agent.search(TASK)

print(result.answer)
print(query(result.answer) if result.verified else "No query passed.")
