"""A policy on disk: one safetensors file, with JSON in its metadata, replaced whole or not at all."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from pydantic import ValidationError
from torch import Tensor

from swarms_tot.errors import FormatError
from swarms_tot.learn.ppo.records import Header
from swarms_tot.learn.saving import replacing, unknown_version

FORMAT = "swarms-tot policy"
FORMAT_VERSION = 1


def write(path: Path, header: Header, tensors: Mapping[str, Tensor]) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    text = header.model_dump_json()
    metadata = {"kind": FORMAT, "format_version": str(FORMAT_VERSION), "header": text}
    data = safetensors.torch.save(tensors, {**metadata, "sha256": _digest(text, tensors)})
    with replacing(path) as file:
        file.write(data)


def read(path: Path) -> tuple[Header, dict[str, Tensor]]:
    if not path.is_file():
        raise FormatError(f"There is no file at {path}. Give the file that save() or train() wrote.")
    advice = "It is left as it is: restore it from a copy, or choose another file."
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if metadata.get("kind") != FORMAT:
                raise FormatError(f"{path} holds weights, but not a policy's. Choose another file.")
            if (version := metadata.get("format_version", "")) != str(FORMAT_VERSION):
                raise unknown_version(path, version, FORMAT_VERSION)
            # Copied, since a file that is still mapped cannot be replaced on Windows.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        floats = all(tensor.dtype == torch.float32 for tensor in tensors.values())
        if not floats or metadata.get("sha256") != _digest(metadata.get("header", ""), tensors):
            raise FormatError(f"{path} is damaged: its checksum is wrong. {advice}")
        return Header.model_validate_json(metadata["header"]), tensors
    except (safetensors.SafetensorError, ValidationError) as error:
        raise FormatError(f"{path} is damaged, or is not a saved policy. {advice}") from error
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error}. Check its permissions.") from error


def _digest(header: str, tensors: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256(header.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {list(tensor.shape)}".encode())
        digest.update(tensor.numpy().tobytes())
    return digest.hexdigest()
