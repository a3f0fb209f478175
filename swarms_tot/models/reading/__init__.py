"""The one reader of replies. It forgives how a call is wrapped, and Pydantic judges what is inside.

`scanning` finds the values in a text, with `loose_json`, `tags` and `thinking`. `calls` unwraps the calls among them,
`coercion` fits their arguments to the schema, and `reader` chooses the one that counts.
"""

from swarms_tot.models.reading.backslashes import unmistakable
from swarms_tot.models.reading.reader import MAX_REPLY_CHARACTERS, find_calls, read_arguments, read_call

__all__ = ["MAX_REPLY_CHARACTERS", "find_calls", "read_arguments", "read_call", "unmistakable"]
