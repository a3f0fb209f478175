"""Finds the GGUF file for a model's name, downloading and converting it the first time."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub as hub
from filelock import FileLock
from huggingface_hub.errors import EntryNotFoundError, GatedRepoError, RepositoryNotFoundError

from swarms_tot.errors import AuthenticationError, ModelError, ModelNotFoundError, TreeOfThoughtsError
from swarms_tot.models.local import convert
from swarms_tot.text import one_line

PREFERRED = ("q4_k_m", "q4_k_s", "q5_k_m", "q4_0", "q8_0")
"""Among a repository's GGUF files, best first for quality against size and speed."""

_HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:/(?P<file>.+\.gguf))?", re.ASCII)
_PART = re.compile(r"-\d{5}(-of-\d{5}\.gguf)$")
# What llama.cpp passes over too: image encoders, calibration data, and the draft heads of speculative decoding.
_NOT_A_MODEL = re.compile(r"mmproj|imatrix|mtp-|eagle3-|dflash-|dspark-")
_DESCRIPTION = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


def find(source: str) -> Path:
    """`source` is a GGUF file, a checkpoint's folder, "owner/repository" or "owner/repository/file.gguf"."""
    if os.path.exists(path := os.path.expanduser(source)):
        return _from_folder(Path(path).resolve()) if os.path.isdir(path) else Path(path)
    name = _HUB_NAME.fullmatch(source)
    if not name or name["repo"].endswith(".gguf"):
        raise ModelNotFoundError(
            f"There is no file {one_line(source)!r}. After local/ comes the path of a GGUF file, "
            "or a Hugging Face name such as HuggingFaceTB/SmolLM2-360M-Instruct."
        )
    with _explained(source):
        return _from_hub(name["repo"], name["file"])


def _from_folder(folder: Path) -> Path:
    with _explained(str(folder)):
        stamps = [(str(file), file.stat().st_mtime_ns) for file in sorted(folder.iterdir())]
        digest = hashlib.sha256(ascii(stamps).encode()).hexdigest()[:16]
        return _converted(f"{folder.name}-{digest}", lambda: folder)


def _from_hub(repo: str, wanted: str | None) -> Path:
    # What an earlier run left is used as it is, so that only the first needs a network.
    name = repo.replace("/", "--")
    if not wanted and _place(name).exists():
        return _place(name)
    choice = _place(name).with_suffix(".choice")
    if chosen := wanted or (_choose([choice.read_text("utf-8")]) if choice.exists() else None):
        return _download_gguf(repo, chosen)
    files = hub.list_repo_files(repo)
    if chosen := _choose(files):
        path = _download_gguf(repo, chosen)
        choice.write_text(chosen, "utf-8")
        return path
    return _converted(name, lambda: _download_checkpoint(repo, files))


def _choose(files: list[str]) -> str | None:
    def rank(file: str) -> tuple[int, str]:
        return next((at for at, kind in enumerate(PREFERRED) if kind in file.lower()), len(PREFERRED)), file

    models = (file for file in files if file.endswith(".gguf") and not _NOT_A_MODEL.search(file.rpartition("/")[2]))
    return min(models, key=rank, default=None)


def _download_gguf(repo: str, file: str) -> Path:
    """The file or, if it is one part of several, all the parts. llama.cpp is given the first."""
    count = int(part[1][4:9]) if (part := _PART.search(file)) else 1
    parts = [_PART.sub(rf"-{number:05}\1", file) for number in range(1, max(count, 1) + 1)]
    held = [hub.try_to_load_from_cache(repo, name) for name in parts]
    paths = [
        path if isinstance(path, str) else hub.hf_hub_download(repo, name)
        for name, path in zip(parts, held, strict=True)
    ]
    return Path(paths[0])


def _download_checkpoint(repo: str, files: list[str]) -> Path:
    # File by file: snapshot_download's threads would keep the process alive after Ctrl-C.
    folder = Path(hub.hf_hub_download(repo, "config.json")).parent
    for file in _DESCRIPTION:
        if file in files:
            hub.hf_hub_download(repo, file, revision=folder.name)
    convert.check(folder)  # Before the gigabytes.
    for file in files:
        if re.fullmatch(r"model[^/]*\.safetensors", file):
            hub.hf_hub_download(repo, file, revision=folder.name)
    return folder


def _place(name: str) -> Path:
    return hub.cached_assets_path("swarms-tot", "models", f"v{convert.VERSION}") / f"{name}.gguf"


def _converted(name: str, checkpoint: Callable[[], Path]) -> Path:
    """One process converts while any others wait, and the file appears whole or not at all."""
    target = _place(name)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            partial = target.with_suffix(".part")
            try:
                convert.convert(checkpoint(), partial)
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)
    return target


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except TreeOfThoughtsError:
        raise
    except GatedRepoError as error:
        raise AuthenticationError(f"{source} is gated. Accept its terms on Hugging Face, and set HF_TOKEN.") from error
    except Exception as error:  # The hub's client raises the errors of whichever HTTP library it now uses.
        if isinstance(error, RepositoryNotFoundError | EntryNotFoundError) and not isinstance(error, FileNotFoundError):
            raise ModelNotFoundError(
                f"{source} is neither a file here nor a model on Hugging Face. "
                "Check the name, or set HF_TOKEN if the model is private."
            ) from error
        raise ModelError(
            f"Could not fetch {source} ({one_line(str(error), 200)}). "
            "Check the network and the free disk space, or give the path of a GGUF file."
        ) from error
