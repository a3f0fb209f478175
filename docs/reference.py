"""Writes the table of settings in settings.md from their declarations: python docs/reference.py"""

import json
import re
from pathlib import Path

from swarms_tot.settings import ABOUT, About, Declared

PAGE = Path(__file__).with_name("settings.md")
_TABLE = re.compile(r"^\| Setting \| Default \|.*\n(\|.*\n)*", re.MULTILINE)


def _row(name: str, about: About) -> str:
    default = getattr(Declared, name)
    shown = f"`{json.dumps(default)}`" if isinstance(default, str) else str(default)
    flag = about.flag and ", ".join(f"`{one}`" for one in (about.flag.short, f"--{name.replace('_', '-')}") if one)
    meaning = about.meaning + (f" [More]({about.page})" if about.page else "")
    cells = [f"`{name}`", "" if default is None or " " in shown else shown, meaning, flag or "", "✓" * about.compared]
    return f"| {' | '.join(cells)} |\n"


def rewritten(page: str) -> str:
    table = "| Setting | Default | Meaning | Flag | Compared |\n|---|---|---|---|---|\n"
    return _TABLE.sub(lambda _: table + "".join(_row(name, about) for name, about in ABOUT.items()), page, count=1)


if __name__ == "__main__":
    PAGE.write_text(rewritten(PAGE.read_text("utf-8")), "utf-8")
