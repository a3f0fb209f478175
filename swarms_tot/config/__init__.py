"""Settings as files and flags give them, made into the arguments of `TreeOfThoughts`."""

from swarms_tot.config.arguments import Source, arguments_from
from swarms_tot.config.code import keep_importable, load, own_modules
from swarms_tot.config.reading import read_config
from swarms_tot.config.settings import leaving_out, settings_from
from swarms_tot.config.writing import as_yaml, merged, without_nones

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
