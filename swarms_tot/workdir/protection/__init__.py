"""Keeps an attempt from changing the check that judges it."""

from swarms_tot.workdir.protection.guard import Guard, Parts
from swarms_tot.workdir.protection.harness import is_test, scripts_in

__all__ = ["Guard", "Parts", "is_test", "scripts_in"]
