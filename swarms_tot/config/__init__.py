"""Settings as files and flags give them, made into the arguments of `TreeOfThoughts`."""

from swarms_tot.config.arguments import Source, arguments_from
from swarms_tot.config.code import keep_importable, own_modules
from swarms_tot.config.reading import read_config

__all__ = ["Source", "arguments_from", "keep_importable", "own_modules", "read_config"]
