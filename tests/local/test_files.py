"""Finding and converting, on a checkpoint of a few numbers. A folder stands in for the hub."""

import json
from concurrent.futures import ThreadPoolExecutor

import gguf
import huggingface_hub as hub
import ml_dtypes
import numpy as np
import pytest
from huggingface_hub.errors import EntryNotFoundError
from safetensors.numpy import save_file

from swarms_tot.errors import ModelError, ModelNotFoundError
from swarms_tot.models.local import convert, files

CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": 1,
    "num_attention_heads": 8,
    "hidden_size": 32,
    "intermediate_size": 32,
    "max_position_embeddings": 64,
    "rms_norm_eps": 1e-5,
    "rope_theta": 1e4,
    "vocab_size": 4,
    "bos_token_id": 0,
    "eos_token_id": 0,
}
TOKENIZER = {
    "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
    "model": {"vocab": {"a": 1, "aa": 2}, "merges": [["a", "a"]]},
    "added_tokens": [{"id": 0, "content": "<end>", "special": True}],
}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    (path := tmp_path / "cache").mkdir()
    monkeypatch.setattr(hub, "cached_assets_path", lambda *_: path)
    return path


@pytest.fixture
def folder(tmp_path, cache):
    (path := tmp_path / "checkpoint").mkdir()
    texts = {"config": CONFIG, "tokenizer": TOKENIZER, "tokenizer_config": {"chat_template": "{{ messages }}"}}
    for name, content in texts.items():
        (path / f"{name}.json").write_text(json.dumps(content))
    rows = np.arange(32).repeat(32).reshape(32, 32).astype(ml_dtypes.bfloat16)
    save_file({"model.layers.0.self_attn.q_proj.weight": rows}, path / "model-1.safetensors")
    save_file({"model.norm.weight": np.ones(32, np.float16)}, path / "model-2.safetensors")
    return path


@pytest.fixture
def fetched(folder, monkeypatch):
    """The files that were downloaded from a hub whose one repository is `folder`."""
    names = []

    def download(repo, name, **_):
        if not (folder / name).exists():
            raise EntryNotFoundError(name)
        names.append(name)
        return str(folder / name)

    monkeypatch.setattr(hub, "list_repo_files", lambda repo: [file.name for file in folder.iterdir()])
    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda _, name: str(folder / name) if name in names else None)
    return names


def test_shards_are_joined_and_rows_take_the_order_of_llama_cpp(folder):
    tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(files.find(str(folder))).tensors}
    assert set(tensors) == {"blk.0.attn_q.weight", "output_norm.weight"}
    query = tensors["blk.0.attn_q.weight"]
    assert list(gguf.dequantize(query.data, query.tensor_type)[:8, 0].round()) == [0, 2, 1, 3, 4, 6, 5, 7]


def test_a_race_converts_once(folder, monkeypatch):
    real, runs = convert.convert, []
    monkeypatch.setattr(convert, "convert", lambda *args: runs.append(real(*args)))
    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(files.find, [str(folder)] * 4))
    assert (len(paths), len(runs)) == (1, 1)


def test_a_failed_conversion_leaves_nothing(folder, cache):
    shard = folder / "model-2.safetensors"
    shard.write_bytes(shard.read_bytes()[:-8])
    with pytest.raises(ModelError, match="damaged"):
        files.find(str(folder))
    assert {file.suffix for file in cache.iterdir()} <= {".lock"}


@pytest.mark.parametrize(
    ("file", "content", "why"),
    [
        ("config.json", CONFIG | {"model_type": "qwen3"}, "architecture is 'qwen3'"),
        ("config.json", CONFIG | {"rope_scaling": {"rope_type": "llama3"}}, "scales"),
        ("config.json", "no settings", "config.json is missing or damaged"),
        ("tokenizer.json", TOKENIZER | {"pre_tokenizer": None}, "tokenizer is of another kind"),
        ("tokenizer_config.json", {}, "no chat template"),
    ],
)
def test_what_cannot_be_converted_is_refused_before_its_weights_are_fetched(folder, fetched, file, content, why):
    (folder / file).write_text(json.dumps(content))
    with pytest.raises(ModelError, match=f"{why}.*name a GGUF file"):
        files.find("some/model")
    assert not [name for name in fetched if name.endswith(".safetensors")]


def test_a_draft_head_that_was_once_chosen_is_given_up(folder, fetched):
    for name in ("eagle3-m-Q8_0.gguf", "m-MXFP4.gguf"):
        (folder / name).touch()
    files._place("some--model").with_suffix(".choice").write_text("eagle3-m-Q8_0.gguf")
    assert files.find("some/model").name == "m-MXFP4.gguf"


@pytest.mark.parametrize(
    ("held", "wanted"),
    [
        ([], ["model-1.safetensors", "model-2.safetensors"]),
        (["m-F16.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf", "a-mmproj-Q4_K_M.gguf"], ["m-Q4_K_M.gguf"]),
        *(
            ([f"{kind}m-Q8_0.gguf", "m-MXFP4.gguf"], ["m-MXFP4.gguf"])
            for kind in ("eagle3-", "mtp-", "dflash-", "dspark-", "imatrix-")
        ),
        (["m-00002-of-00002.gguf", "m-00001-of-00002.gguf"], ["m-00001-of-00002.gguf", "m-00002-of-00002.gguf"]),
    ],
)
def test_a_repository_gives_its_best_weights_and_then_needs_no_network(folder, fetched, monkeypatch, held, wanted):
    for name in held:
        (folder / name).touch()
    path = files.find("some/model")
    assert sorted(name for name in fetched if not name.endswith(".json")) == wanted
    monkeypatch.setattr(hub, "list_repo_files", None)
    monkeypatch.setattr(hub, "hf_hub_download", None)
    assert files.find("some/model") == path


def test_a_file_of_a_repository_may_be_named(folder, fetched):
    (folder / "m-F16.gguf").touch()
    assert files.find("some/model/m-F16.gguf") == folder / "m-F16.gguf"


@pytest.mark.parametrize(
    "name",
    ["some/model/none.gguf", "models/none.gguf", "none", "../a/b", "x" * 5000, "a\0b"],
    ids=lambda name: ascii(name[:20]),
)
def test_an_unknown_name_is_a_typed_error(name, fetched):
    with pytest.raises(ModelNotFoundError):
        files.find(name)


def test_no_network_is_a_typed_error(cache, monkeypatch):
    def offline(repo):
        raise ConnectionError("no route")

    monkeypatch.setattr(hub, "list_repo_files", offline)
    with pytest.raises(ModelError, match=r"no route.*Check the network"):
        files.find("some/model")
