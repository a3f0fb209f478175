"""`python -m swarms_tot.sandbox` installs conda-forge's bubblewrap in this Python's environment, with no root."""

import asyncio
import sys

from swarms_tot.errors import SettingsError
from swarms_tot.sandbox import bubblewrap


async def install() -> None:
    import rattler

    here = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], ["bubblewrap>=0.11"], virtual_packages=here)
    await rattler.install(packages, bubblewrap.own_folder(), show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install())
        print(f"The sandbox works, with {bubblewrap.require()}.")
    except SettingsError as error:
        sys.exit(str(error))
    except Exception as error:  # rattler's errors have no common base.
        sys.exit(f"bubblewrap could not be installed ({error}). Install it with your system's package manager.")
