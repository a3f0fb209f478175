"""The task as a model is shown it: one text, and any images."""

import base64
import binascii
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from swarms_tot.errors import SettingsError
from swarms_tot.roles.layout import MAX_DRAFT_CHARS
from swarms_tot.text import brief, one_line, storable

MAX_TASK_CHARS = 2_000_000
MAX_IMAGES = 100
MAX_IMAGE_BYTES = 20 * 2**20

Image = str | bytes | os.PathLike[str]
"""A file, a URL, a data URL, base64 text or the bytes themselves."""

_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


@dataclass(frozen=True)
class Task:
    text: str
    images: tuple[str, ...] = ()
    """As URLs."""


def read_task(task: str, messages: Sequence[Mapping[str, Any]] | None, imgs: Sequence[Image] | None) -> Task:
    if not isinstance(task, str) or not task.strip():
        raise SettingsError(f"task must be a string that is not empty; got {brief(task)}.")
    turns, images = [], [imgs] if isinstance(imgs, str | bytes | os.PathLike) else list(imgs or ())
    for message in messages or ():
        if not isinstance(message, Mapping):
            raise SettingsError("messages must be a list of dictionaries, each with a role and content.")
        text, urls = _read_content(message.get("content"))
        images += urls
        if text.strip():
            turns.append(f"[{message.get('role', 'user')}] {text}")
    text = "\n\n".join(["The conversation so far:", *turns, f"Now:\n{task}"]) if turns else task
    if len(text) > MAX_TASK_CHARS:
        raise SettingsError(
            f"task has {len(text):,} characters with its messages, and the limit is {MAX_TASK_CHARS:,}. Shorten it."
        )
    if len(images) > MAX_IMAGES:
        raise SettingsError(f"imgs holds {len(images)} images, and the limit is {MAX_IMAGES}.")
    # A lone surrogate, as from a badly decoded file, cannot be sent.
    return Task(storable(text), tuple(map(_image_url, images)))


def read_draft(draft: str) -> str:
    if not isinstance(draft, str) or not draft.strip():
        raise SettingsError(f"start must be a string that is not empty; got {brief(draft)}.")
    if len(draft) > MAX_DRAFT_CHARS:
        raise SettingsError(
            f"start has {len(draft):,} characters, and the limit is {MAX_DRAFT_CHARS:,}. Refine it a part at a time."
        )
    return storable(draft)


def _read_content(content: Any) -> tuple[str, list[str]]:
    if not isinstance(content, list):
        return "" if content is None else str(content), []
    texts, urls = [], []
    for part in content:
        match part:
            case {"type": "image_url", "image_url": {"url": str(url)} | str(url)}:
                urls.append(url)
            case {"type": "text", "text": text} | text:
                texts.append(str(text))
    return "\n".join(texts), urls


def _image_url(image: Image) -> str:
    if isinstance(image, str) and image.startswith(("http://", "https://", "data:")):
        return image
    data = image if isinstance(image, bytes) else _image_bytes(image)
    if len(data) > MAX_IMAGE_BYTES:
        raise SettingsError(f"imgs: an image is over the limit of {MAX_IMAGE_BYTES >> 20} MiB. Scale it down.")
    kind = next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), None)
    if kind is None:
        raise SettingsError(f"imgs: {one_line(str(image), 60)} is not a PNG, JPEG, GIF or WebP image or file.")
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _image_bytes(image: str | os.PathLike[str]) -> bytes:
    try:
        with open(os.path.expanduser(image), "rb") as file:
            return file.read(MAX_IMAGE_BYTES + 1)
    except (OSError, TypeError, ValueError) as error:
        try:
            return base64.b64decode(str(image), validate=True)
        except (binascii.Error, ValueError):
            reason = getattr(error, "strerror", None) or "it is not a path"
            raise SettingsError(f"imgs: cannot read {one_line(str(image), 60)}: {reason}.") from None
