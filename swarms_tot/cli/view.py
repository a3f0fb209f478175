"""The `view` command."""

import sys
from pathlib import Path

from swarms_tot.cli import codes
from swarms_tot.cli.results import read_result
from swarms_tot.errors import SettingsError
from swarms_tot.files import check_writable


def view(name: str, output: Path | None, label: str | None, line: int | None, mermaid: bool) -> int:
    mermaid = mermaid or bool(output and output.suffix.lower() in (".mmd", ".mermaid"))
    if output:
        check_writable(output, name)
    elif not mermaid and sys.stdout.isatty():
        raise SettingsError("Say where to save the page: -o tree.html.")
    result = read_result(name, label, line)
    drawing = (result.to_mermaid() if mermaid else result.to_html()).rstrip("\n") + "\n"
    if output:
        output.write_text(drawing, encoding="utf-8")
    else:
        sys.stdout.write(drawing)
    return codes.OK
