"""`run`, the one way in which a command is run, and the sandbox that it puts round a model's code."""

from swarms_tot.sandbox.environment import relocated, relocated_in_line
from swarms_tot.sandbox.policy import Sandbox
from swarms_tot.sandbox.process import PREFIX, Ending, Scratch, ending_of, seconds_from, stoppable
from swarms_tot.sandbox.running import run, sandbox_from

__all__ = [
    "PREFIX",
    "Ending",
    "Sandbox",
    "Scratch",
    "ending_of",
    "relocated",
    "relocated_in_line",
    "run",
    "sandbox_from",
    "seconds_from",
    "stoppable",
]
