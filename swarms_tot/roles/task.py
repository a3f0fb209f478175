"""The task as a model is shown it: any earlier chat, the text, and any images."""

import base64
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from swarms_tot.errors import SettingsError
from swarms_tot.models.base import Turn, text_of
from swarms_tot.roles.formatting import MAX_DRAFT_CHARS
from swarms_tot.text import brief, one_line, storable

MAX_TASK_CHARS = 2_000_000
MAX_IMAGES = 100
MAX_IMAGE_BYTES = 20 * 2**20

Image = str | bytes | os.PathLike[str]
"""A file, a URL, a data URL, base64 text or the bytes themselves."""

_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}


@dataclass(frozen=True)
class Task:
    text: str
    """With any earlier chat, as the user's functions are given it."""
    now: str
    """The task alone."""
    history: tuple[Turn, ...] = ()
    images: tuple[str, ...] = ()
    """The task's own, as URLs."""
    attachments: tuple[Any, ...] = ()
    """Those, and the images and files of the earlier chat."""


def read_task(task: str, messages: Sequence[Mapping[str, Any]] | None, imgs: Sequence[Image] | None) -> Task:
    if not isinstance(task, str) or not task.strip():
        raise SettingsError(f"task must be a string that is not empty; got {brief(task)}.")
    images = [imgs] if isinstance(imgs, str | bytes | os.PathLike) else list(imgs or ())
    said, history, attached = [], [], []
    for message in messages or ():
        if not isinstance(message, Mapping):
            raise SettingsError("messages must be a list of dictionaries, each with a role and content.")
        speaker, parts = message.get("role", "user"), _parts_of(message.get("content"))
        attached += [part for part in parts if part["type"] != "text"]
        if (words := text_of(parts)).strip():
            said.append(f"[{speaker}] {words}")
        if turn := _turn(str(speaker), parts, message.get("tool_calls")):
            history.append(turn)
    text = "\n\n".join(["The conversation so far:", *said, f"Now:\n{task}"]) if said else task
    if len(text) > MAX_TASK_CHARS:
        raise SettingsError(
            f"task has {len(text):,} characters with its messages, and the limit is {MAX_TASK_CHARS:,}. Shorten it."
        )
    if (count := len(images) + len(attached)) > MAX_IMAGES:
        raise SettingsError(f"imgs holds {count} images, and the limit is {MAX_IMAGES}.")
    urls = tuple(map(_image_url, images))
    attachments = *urls, *(part["image_url"]["url"] if part["type"] == "image_url" else part for part in attached)
    text = storable(text)  # A lone surrogate, as from a badly decoded file, cannot be sent.
    return Task(text, storable(task) if said else text, tuple(history), urls, attachments)


def read_draft(draft: str) -> str:
    if not isinstance(draft, str) or not draft.strip():
        raise SettingsError(f"start must be a string that is not empty; got {brief(draft)}.")
    if len(draft) > MAX_DRAFT_CHARS:
        raise SettingsError(
            f"start has {len(draft):,} characters, and the limit is {MAX_DRAFT_CHARS:,}. Refine it a part at a time."
        )
    return storable(draft)


def _turn(speaker: str, parts: list[Turn], calls: Any) -> Turn | None:
    """In swarms a speaker may be another agent, or a tool. The model hears those as a user who is named."""
    if calls:  # Of functions that this search does not offer, which a provider would refuse as calls.
        parts = [*parts, {"type": "text", "text": f"Called: {json.dumps(calls, default=str)}"}]
    if not (parts := [part for part in parts if part["type"] != "text" or part["text"].strip()]):
        return None
    role, name = _ROLES.get(speaker.lower()), storable(f"[{speaker}]")
    if all(part["type"] == "text" for part in parts):
        return {"role": role or "user", "content": text_of(parts) if role else f"{name} {text_of(parts)}"}
    # Only a user's turn can hold an image or a file.
    return {"role": "user", "content": parts if role == "user" else [{"type": "text", "text": name}, *parts]}


def _parts_of(content: Any) -> list[Turn]:
    parts: list[Turn] = []
    for part in content if isinstance(content, list) else [] if content is None else [str(content)]:
        match part:
            case {"type": "image_url", "image_url": {"url": str(url)} | str(url)}:
                parts.append({"type": "image_url", "image_url": {"url": _image_url(url)}})
            case {"type": "file", "file": Mapping() as file}:
                parts.append({"type": "file", "file": dict(file)})
            case {"type": "text" | "input_text" | "output_text", "text": text}:
                parts.append({"type": "text", "text": storable(str(text))})
            case {"type": kind} if kind != "function":  # swarms keeps an agent's function calls as its content.
                raise SettingsError(
                    f"messages: a part of type {brief(kind)} cannot be sent. Give text, image_url or file parts, in "
                    "OpenAI's form."
                )
            case _:
                parts.append({"type": "text", "text": storable(str(part))})
    return parts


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
        except ValueError:
            reason = getattr(error, "strerror", None) or "it is not a path"
            raise SettingsError(f"imgs: cannot read {one_line(str(image), 60)}: {reason}.") from None
