"""Ready-made checks: run a program on an answer, or compare two answers as mathematics."""

from swarms_tot.checks.commands import CommandCheck, command
from swarms_tot.checks.mathematics import same_math
from swarms_tot.checks.measuring import CommandMeasure, measure
from swarms_tot.sandbox import Sandbox

__all__ = ["CommandCheck", "CommandMeasure", "Sandbox", "command", "measure", "same_math"]
