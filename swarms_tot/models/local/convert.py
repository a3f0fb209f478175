"""Turns a Hugging Face checkpoint of the SmolLM2 family into an 8-bit GGUF file, without torch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 - it teaches numpy bfloat16
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from swarms_tot.errors import ModelError

VERSION = 1
"""In the name of each converted file. Raise it when the same checkpoint would convert differently."""

_EIGHT_BIT = gguf.GGMLQuantizationType.Q8_0
_BLOCK = gguf.GGML_QUANT_SIZES[_EIGHT_BIT][0]


def check(folder: Path) -> None:
    """Refuse a checkpoint that would convert into a wrong model. It needs only the JSON files."""
    config = _read(folder, "config.json")
    if config.get("model_type") != "llama":
        raise _cannot(f"its architecture is {config.get('model_type')!r}")
    scaling = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if scaling.get("rope_type", scaling.get("type", "default")) != "default":
        raise _cannot("it scales its position embeddings")
    # llama.cpp has each family's rules for splitting text built in, so ours must be SmolLM's.
    splitters = (_read(folder, "tokenizer.json").get("pre_tokenizer") or {}).get("pretokenizers", [])
    if [splitter["type"] for splitter in splitters] != ["Digits", "ByteLevel"]:
        raise _cannot("its tokenizer is of another kind")
    _chat_template(folder)


def convert(folder: Path, target: Path) -> None:
    check(folder)
    # The tensors wait in a temporary file, so that memory holds little more than one at a time.
    writer = gguf.GGUFWriter(target, "llama", use_temp_file=True)
    try:
        config = _read(folder, "config.json")
        _add_shape(writer, config)
        _add_tokenizer(writer, folder, config)
        _add_weights(writer, folder, config)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    except (LookupError, TypeError, ValueError, SafetensorError) as error:
        raise _cannot(f"its files are damaged or incomplete ({error!r})") from error
    finally:
        writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    for add in (writer.add_key_length, writer.add_value_length, writer.add_rope_dimension_count):
        add(head_size)
    writer.add_rope_freq_base((config.get("rope_parameters") or config)["rope_theta"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read(folder, "tokenizer.json")
    kinds = gguf.TokenType
    tokens = [(f"[PAD{number}]", kinds.UNUSED) for number in range(config["vocab_size"])]
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number] = (text, kinds.NORMAL)
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = (added["content"], kinds.CONTROL if added["special"] else kinds.USER_DEFINED)
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_add_bos_token(False)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(_chat_template(folder))


def _add_weights(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    queries = config["num_attention_heads"]
    rotated = {"q_proj": queries, "k_proj": config.get("num_key_value_heads", queries)}
    for source, weights in _tensors(folder):
        name = names.get_name(source, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise _cannot(f"it holds the unknown tensor {source!r}")
        if heads := rotated.get(source.split(".")[-2]):
            # Hugging Face rotates the two halves of a head against each other; llama.cpp, neighbouring rows.
            rows = np.arange(len(weights)).reshape(heads, 2, -1).transpose(0, 2, 1)
            weights = weights[rows.ravel()]
        if weights.ndim == 2 and weights.shape[1] % _BLOCK == 0:
            writer.add_tensor(name, gguf.quantize(weights, _EIGHT_BIT), raw_dtype=_EIGHT_BIT)
        else:
            writer.add_tensor(name, weights)


def _tensors(folder: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    shards = sorted(folder.glob("model*.safetensors"))
    if not shards:
        raise _cannot("it has no weights in model.safetensors")
    for shard in shards:
        with safe_open(shard, "numpy") as file:
            for name in sorted(file.keys()):
                if (kind := file.get_slice(name).get_dtype()) not in ("BF16", "F16", "F32"):
                    raise _cannot(f"its weights are stored as {kind}")
                yield name, file.get_tensor(name).astype(np.float32, copy=False)


def _chat_template(folder: Path) -> str:
    if (file := folder / "chat_template.jinja").exists():
        return file.read_text("utf-8")
    template = _read(folder, "tokenizer_config.json").get("chat_template")
    if not isinstance(template, str):
        raise _cannot("it has no chat template, so it is not tuned to follow instructions")
    return template


def _read(folder: Path, name: str) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / name).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise _cannot(f"its {name} is missing or damaged") from error


def _cannot(why: str) -> ModelError:
    return ModelError(
        f"This model cannot be converted, because {why}. Only instruction-tuned models built like SmolLM2 "
        "are converted here. For any other, name a GGUF file, or a Hugging Face repository that holds one."
    )
