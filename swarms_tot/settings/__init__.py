"""Each setting, declared once. The checks, flags, files of settings, checkpoints and the reference follow from this."""

from swarms_tot.settings.declared import ABOUT, DEFAULT_MODEL, SYSTEM_PROMPT, Declared
from swarms_tot.settings.kinds import FUNCTION, About, Flag

__all__ = ["ABOUT", "DEFAULT_MODEL", "FUNCTION", "SYSTEM_PROMPT", "About", "Declared", "Flag"]
