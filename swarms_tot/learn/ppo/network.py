"""A frozen language model, with low-rank adapters on its top blocks and a value head.

The adapters start at zero, so the reference for the KL penalty is this same model with them
switched off. The blocks below them never change, so what they computed while a step was sampled
is kept, and training runs the top blocks alone.
"""

import hashlib
import inspect
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from swarms_tot.errors import SettingsError


class Prediction(NamedTuple):
    logits: Tensor
    """[positions asked for, vocabulary]"""
    value_logits: Tensor
    """[positions asked for]"""
    trunk: Tensor
    """[rows, tokens, width]: what the frozen blocks handed to the first adapted one."""
    cache: Any


class Adapter(nn.Module):
    """Adds a low-rank term to the output of a linear layer (LoRA)."""

    def __init__(self, layer: nn.Linear | Conv1D, rank: int, random: torch.Generator) -> None:
        super().__init__()
        outputs, inputs = layer.weight.shape if isinstance(layer, nn.Linear) else layer.weight.T.shape
        self.down = nn.Parameter(torch.randn(inputs, rank, generator=random) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(rank, outputs))
        self.enabled = True
        layer.register_forward_hook(self._add)

    def _add(self, _layer: nn.Module, args: tuple[Tensor, ...], output: Tensor) -> Tensor:
        return output + args[0] @ self.down @ self.up if self.enabled else output


class Network(nn.Module):
    """Not safe for threads: hooks are set for the length of a pass."""

    def __init__(self, model: Any, layers: int, rank: int) -> None:
        super().__init__()
        self.model = model.eval().requires_grad_(False)
        renamed = "cache" in inspect.signature(model.forward).parameters  # In transformers 5.
        self._cache_name = "cache" if renamed else "past_key_values"
        blocks = _blocks(model)
        self._frozen, self._adapted = blocks[:-layers], blocks[-layers:]
        linear = [m for block in self._adapted for m in block.modules() if isinstance(m, nn.Linear | Conv1D)]
        random = torch.Generator().manual_seed(0)
        self.adapters = nn.ModuleList(Adapter(layer, rank, random) for layer in linear)
        self.value_weight = nn.Parameter(torch.zeros(model.get_output_embeddings().weight.shape[1]))
        self.value_bias = nn.Parameter(torch.zeros(()))
        # Tells this model from another of the same name or shape, without reading all of it.
        corners = sorted(weight.flatten()[:64].numpy().tobytes() for weight in model.parameters())
        self.fingerprint = hashlib.sha256(b"".join(corners)).hexdigest()
        if not self._fits():
            raise _unsupported(model)

    @property
    def device(self) -> torch.device:
        return self.value_bias.device

    def trained(self) -> dict[str, nn.Parameter]:
        """All that training changes, by name."""
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def forward(
        self, tokens: Tensor, mask: Tensor, at: Tensor, trunk: Tensor | None = None, cache: Any = None
    ) -> Prediction:
        """Predict the next token and the value at the positions where `at` is true.

        `mask` is false on padding, and covers cached tokens too. With the `trunk` of an earlier
        pass over the same tokens, the frozen blocks are skipped.
        """
        seen: dict[str, Tensor] = {}

        def enter_adapted(_block: nn.Module, args: tuple[Any, ...]) -> tuple[Any, ...]:
            seen["trunk"] = args[0] if trunk is None else trunk
            return seen["trunk"], *args[1:]

        def enter_head(_head: nn.Module, args: tuple[Tensor, ...]) -> Tensor:
            seen["hidden"] = args[0][at]  # The head is a small model's largest layer: spare it the rest.
            return seen["hidden"][None]

        with ExitStack() as stack:
            stack.enter_context(self._adapted[0].register_forward_pre_hook(enter_adapted))
            stack.enter_context(self.model.get_output_embeddings().register_forward_pre_hook(enter_head))
            for block in self._frozen if trunk is not None else ():
                block.forward = lambda *_args, **_options: trunk
                stack.callback(delattr, block, "forward")
            positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
            options = {self._cache_name: cache, "use_cache": trunk is None}
            output = self.model(tokens, attention_mask=mask.long(), position_ids=positions, **options)
        # Detached, so that the value's errors never bend what the policy writes.
        features = nn.functional.layer_norm(seen["hidden"].detach(), self.value_weight.shape)
        # Scaled so that one learning rate moves the value at a like pace in a model of any width.
        value_logits = features @ self.value_weight / len(self.value_weight) ** 0.5 + self.value_bias
        return Prediction(output.logits[0], value_logits, seen["trunk"], output.get(self._cache_name))

    @contextmanager
    def as_reference(self) -> Iterator[None]:
        """Inside the block, this is the model as it was before any training."""
        adapters = [module for module in self.adapters if isinstance(module, Adapter)]
        for adapter in adapters:
            adapter.enabled = False
        try:
            yield
        finally:
            for adapter in adapters:
                adapter.enabled = True

    @torch.no_grad()
    def _fits(self) -> bool:
        """Whether the frozen blocks can be skipped. Some designs pass more than the trunk between blocks."""
        tokens = torch.arange(3)[None]
        try:
            whole = self(tokens, tokens >= 0, tokens >= 0)
            top = self(tokens, tokens >= 0, tokens >= 0, whole.trunk)
            self(tokens[:, :1], torch.ones(1, 4, dtype=torch.bool), tokens[:, :1] >= 0, cache=whole.cache)
        except (AttributeError, LookupError, RuntimeError, TypeError, ValueError):
            return False
        return bool(self.adapters) and whole.cache is not None and torch.allclose(whole.logits, top.logits, atol=1e-3)


def _blocks(model: Any) -> list[nn.Module]:
    depth = getattr(model.config, "num_hidden_layers", None)
    for module in model.modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return list(module)
    raise _unsupported(model)


def _unsupported(model: Any) -> SettingsError:
    return SettingsError(
        f"A {type(model).__name__} has no plain stack of transformer blocks to adapt. "
        "Choose a decoder such as Llama, Qwen, Gemma or GPT-2."
    )
