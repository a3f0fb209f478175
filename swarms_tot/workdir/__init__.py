"""A copy of the user's folder for each branch of a search, and the changes that a branch made to it."""

from swarms_tot.workdir.changes import Changes
from swarms_tot.workdir.copies import copy_folder
from swarms_tot.workdir.credentials import is_secret_file
from swarms_tot.workdir.losses import placeholder
from swarms_tot.workdir.origin import Origin
from swarms_tot.workdir.paths import is_private, is_source_file
from swarms_tot.workdir.protection import Parts, is_test, scripts_in
from swarms_tot.workdir.pytest_settings import PYTEST_SETTINGS, put_settings_above, way_down_to
from swarms_tot.workdir.setting import Workdir
from swarms_tot.workdir.snapshots import Loan, Snapshots

__all__ = [
    "PYTEST_SETTINGS",
    "Changes",
    "Loan",
    "Origin",
    "Parts",
    "Snapshots",
    "Workdir",
    "copy_folder",
    "is_private",
    "is_secret_file",
    "is_source_file",
    "is_test",
    "placeholder",
    "put_settings_above",
    "scripts_in",
    "way_down_to",
]
