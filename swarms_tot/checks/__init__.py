"""Ready-made checks: run a program on an answer, or compare two answers as mathematics."""

from swarms_tot.checks.commands import CommandCheck, command
from swarms_tot.checks.mathematics import same_math
from swarms_tot.sandbox import Sandbox

__all__ = ["CommandCheck", "Sandbox", "command", "same_math"]
