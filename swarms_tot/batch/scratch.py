"""What a batch keeps of every task is on disk, so that its memory is flat."""

import sqlite3

COPIES = "copies (name TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID"
"""The table that `copies_before` needs."""


def scratch_database(*tables: str) -> sqlite3.Connection:
    """One that SQLite moves to a temporary file as it grows, and that vanishes however the process ends."""
    database = sqlite3.connect("", check_same_thread=False)
    for table in tables:
        database.execute(f"CREATE TABLE {table}")
    return database


def copies_before(database: sqlite3.Connection, name: str) -> int:
    """How often this has been called with the name already."""
    (count,) = database.execute("SELECT count FROM copies WHERE name = ?", [name]).fetchone() or (0,)
    database.execute("INSERT OR REPLACE INTO copies VALUES (?, ?)", (name, count + 1))
    return int(count)
