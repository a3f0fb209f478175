"""A critic on disk: one JSON object, which holds numbers and no code."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from swarms_tot.errors import FormatError
from swarms_tot.learn.critic.report import Report
from swarms_tot.learn.critic.scorer import Scorer
from swarms_tot.learn.saving import replacing, unknown_version

FORMAT = "swarms-tot critic"
FORMAT_VERSION = 1
MAX_BYTES = 100_000_000
"""Several times the largest critic."""


class Saved(BaseModel):
    own_features: bool
    report: Report
    scorer: Scorer


def write(path: str | os.PathLike[str], saved: Saved) -> None:
    body = saved.model_dump(mode="json")
    body["scorer"]["boilerplate"].sort()
    data = {"kind": FORMAT, "format_version": FORMAT_VERSION, "sha256": _digest(body), "critic": body}
    with replacing(path) as file:
        file.write(json.dumps(data, separators=(",", ":")).encode() + b"\n")


def read(path: str | os.PathLike[str]) -> Saved:
    try:
        with Path(path).open("rb") as file:
            data = json.loads(file.read(MAX_BYTES))
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}. Give the file that a critic was saved to.") from None
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict) or data.get("kind") != FORMAT:
        raise FormatError(f"{path} is not a whole saved critic. Give the file that save() or swarms-tot learn wrote.")
    if (version := data.get("format_version")) != FORMAT_VERSION:
        raise unknown_version(path, repr(version), FORMAT_VERSION)
    fault = "its checksum is wrong"
    try:
        if data.get("sha256") == _digest(data.get("critic")):
            return Saved.model_validate(data["critic"])
    except ValidationError as error:
        fault = error.errors()[0]["msg"]
    raise FormatError(f"{path} is damaged: {fault}. Restore it from a copy, or train it again.")


def _digest(body: Any) -> str:
    """Of the values, so that a change of layout or line endings does no harm."""
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()
