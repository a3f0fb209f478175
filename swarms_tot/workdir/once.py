"""A copy for one check that has no `workdir`. Nothing is kept of it, so its files skip the store, which is slower."""

import shutil
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from swarms_tot.errors import SettingsError
from swarms_tot.workdir.git import Git
from swarms_tot.workdir.ignoring import Ignoring
from swarms_tot.workdir.origin import Origin
from swarms_tot.workdir.survey import Survey


def copy_folder(folder: Path, copy: Path, stop_if_cancelled: Callable[[], None]) -> Origin:
    if not folder.is_dir():
        raise SettingsError(f"The check's folder {folder} is gone, or is not on this machine.")
    with closing(Git()) as git:
        git.create()
        survey = Survey(git, Ignoring(git, folder), folder, (), (), whole=True)
    files = [*survey.files, *survey.extras]
    for parent in {*survey.empty, *(path.rpartition("/")[0] for path in files)}:
        (copy / parent).mkdir(parents=True, exist_ok=True)
    for path in files:
        stop_if_cancelled()
        with suppress(FileNotFoundError):  # Such as a database's journal, which comes and goes.
            shutil.copy2(folder / path, copy / path, follow_symlinks=False)
    survey.make(copy)
    return survey.origin
