"""Settings as files and flags give them, made into the arguments of `TreeOfThoughts`."""

from swarms_tot.config.arguments import arguments_from, leaving_out, settings_from
from swarms_tot.config.code import keep_importable, load, own_modules
from swarms_tot.config.reading import read_config
from swarms_tot.config.sources import Source, merged, without_nones
from swarms_tot.config.writing import as_yaml

__all__ = [
    "Source",
    "arguments_from",
    "as_yaml",
    "keep_importable",
    "leaving_out",
    "load",
    "merged",
    "own_modules",
    "read_config",
    "settings_from",
    "without_nones",
]
