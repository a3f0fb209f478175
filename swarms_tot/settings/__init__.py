"""Each setting, declared once. The checks, flags, files of settings, checkpoints and the reference follow from this."""

from swarms_tot.settings.declared import ABOUT, DEFAULT_MODEL, SYSTEM_PROMPT, Declared
from swarms_tot.settings.kinds import About, Flag
from swarms_tot.settings.shorthands import SHORTHANDS

__all__ = ["ABOUT", "DEFAULT_MODEL", "SHORTHANDS", "SYSTEM_PROMPT", "About", "Declared", "Flag"]
