"""A language model that proposes steps and rates paths."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import torch

from swarms_tot.errors import CallbackError, ContextWindowError, FormatError, SettingsError
from swarms_tot.learn.ppo import saving
from swarms_tot.learn.ppo.loading import choose_device, load_pretrained
from swarms_tot.learn.ppo.network import Network
from swarms_tot.learn.ppo.records import Header, Run, Shape
from swarms_tot.learn.ppo.sampling import Samples, last_position, pad, sample, seed_of
from swarms_tot.tree import Steps

Prompt = Callable[[str, Steps], str | list[dict[str, str]]]

SAMPLES_AT_ONCE = 4
MAX_SAMPLES = 64
"""After one path. The stream must end, or a policy that repeats itself would hang a search."""


def default_prompt(task: str, steps: Steps) -> str:
    done = "".join(f"{number}. {step}\n" for number, step in enumerate(steps, 1))
    return f"{task}\n\n{done}Write step {len(steps) + 1}, and nothing else."


class Policy:
    """A Hugging Face model that PPO can train. Pass it as `generator`, and its `value` as `evaluator`.

    Until it is trained it is the starting model, so it is its own control. `policy(task, steps)` yields up to 64 next
    steps, sampled four at a time as they are read. It and `value` may be called from several threads, which take turns.
    They count as code, so of a `Budget` only `seconds` limits them. A policy cannot be sent to another process: load it
    there from its file.

    The model is held in 32-bit floats on one device, which takes 4 GB for each billion parameters. It must be a decoder
    with a plain stack of blocks. The Llama, Qwen 3, Gemma 2 and GPT-2 designs are tested; one that does not fit, such
    as Mamba, is refused with a `SettingsError`.

    Args:
        model: The Hugging Face name, or the folder, of a causal language model with safetensors weights.
        prompt: `prompt(task, steps)` gives what the model is shown: a user's message, or a list of chat messages. By
            default it is the task and the numbered steps. A model without a chat template continues the text.
        layers: How many of the top blocks get low-rank adapters. The model's own weights never change.
        rank: The rank of each adapter.
        max_tokens: A step ends with the model's turn, or is cut at this length.
        temperature: For training and for searches alike. There is no top-k or top-p.
        seed: The same seed, task and path give the same proposals.
        device: Any torch device. By default CUDA, else Apple's MPS, else the CPU. Only the CPU is tested.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        prompt: Prompt | None = None,
        *,
        layers: int = 8,
        rank: int = 8,
        max_tokens: int = 64,
        temperature: float = 1.0,
        seed: int = 0,
        device: str | None = None,
    ) -> None:
        if prompt is not None and not callable(prompt):
            raise SettingsError("prompt must be a function of (task, steps), or None.")
        name = os.fspath(model) if isinstance(model, os.PathLike) else model
        self._shape = Shape(model=name, layers=layers, rank=rank, max_tokens=max_tokens, temperature=temperature)
        self._prompt = prompt or default_prompt
        self.seed = seed
        """Change it to get other proposals for the same task and path."""
        place = choose_device(device)
        pretrained, self._tokenizer = load_pretrained(name)
        self._network = Network(pretrained, self._shape.layers, self._shape.rank).to(place)
        ends = pretrained.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id]
        self._stops = [token for token in ends if token is not None]
        self._lock = threading.RLock()
        # A search asks again from the start of the stream, so no sample is paid for twice.
        self._proposals = lru_cache(maxsize=4096)(self._propose)

    def __call__(self, task: str, steps: Sequence[str] = ()) -> Iterator[str]:
        """Steps that might come next. They are sampled as they are read."""
        prompt = tuple(self._encode(task, steps))
        for number in range(MAX_SAMPLES // SAMPLES_AT_ONCE):
            # Seeded by the path: two paths with one prompt must not be offered the same failures.
            yield from filter(None, self._proposals(prompt, seed_of(self.seed, task, tuple(steps), number)))

    def value(self, task: str, steps: Sequence[str] = ()) -> float:
        """The reward, from 0 to 1, that the policy expects if it goes on from this path.

        It can tell paths apart only by what the prompt shows of them.
        """
        if not (isinstance(steps, Steps) and steps and steps.is_final):
            return float(self._values([self._encode(task, steps)])[0])
        # No prompt follows a final step, so read the value that training met at the end of that step.
        with self._lock:
            step = self._tokenizer.encode(steps[-1], add_special_tokens=False, verbose=False)
        before = self._encode(task, Steps(steps[:-1], steps.state))
        return float(self._values([before + step[: self._shape.max_tokens - 1]])[0])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the adapters and the value head to one file. Only another policy is ever overwritten.

        The file is safetensors. Its metadata has `kind`, `format_version` (1), a `sha256`, and a JSON `header` with the
        policy's arguments and a fingerprint of the starting model. A checkpoint of `train` is the same, with the
        optimiser's state and the run so far. Neither holds the prompt function or the starting model.
        """
        if Path(path).exists():
            saving.read(Path(path))
        with self._lock:
            saving.write(Path(path), self._header(), self._network.trained())

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        prompt: Prompt | None = None,
        *,
        model: str | os.PathLike[str] | None = None,
        seed: int = 0,
        device: str | None = None,
    ) -> Policy:
        """Open a saved policy or a checkpoint. Give `prompt` again if it had one, and `model` if that has moved.

        Raises:
            FormatError: The file is damaged, not a policy, of a newer version, or trained on other weights. It is left
                as it is.
        """
        header, tensors = saving.read(Path(path))
        if header.own_prompt and prompt is None:
            raise SettingsError(f"{path} was trained with a prompt function, which is not saved. Pass it again.")
        shape = header.shape.model_dump(exclude={"model"})
        policy = cls(model or header.shape.model, prompt, **shape, seed=seed, device=device)
        policy._restore(Path(path), header, tensors)
        return policy

    def _header(self, run: Run | None = None) -> Header:
        own_prompt = self._prompt is not default_prompt
        return Header(shape=self._shape, fingerprint=self._network.fingerprint, own_prompt=own_prompt, run=run)

    def _restore(self, path: Path, header: Header, tensors: Mapping[str, torch.Tensor]) -> None:
        weights = self._network.trained()
        fits = all(name in tensors and tensors[name].shape == weights[name].shape for name in weights)
        if header.fingerprint != self._network.fingerprint or not fits:
            raise FormatError(
                f"{path} was trained on other weights than those of {self._shape.model!r}. "
                f"Use the model that it started from, then called {header.shape.model!r}."
            )
        with self._lock, torch.no_grad():
            for name, weight in weights.items():
                weight.copy_(tensors[name])
            self._proposals.cache_clear()

    def _encode(self, task: str, steps: Sequence[str]) -> list[int]:
        try:
            prompt = self._prompt(task, steps if isinstance(steps, Steps) else Steps(steps))
        except Exception as error:
            raise CallbackError(f"The prompt function raised {error!r}.") from error
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        if not (prompt and isinstance(messages, list) and all(map(_is_message, messages))):
            raise CallbackError(
                "The prompt function must return text, or a list of {'role': ..., 'content': ...} messages."
            )
        with self._lock:
            if chat := bool(self._tokenizer.chat_template):
                text = self._tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
            else:
                text = "\n\n".join(message["content"] for message in messages)
            tokens: list[int] = self._tokenizer.encode(text, add_special_tokens=not chat, verbose=False)
        if not tokens:
            raise CallbackError("The prompt has no tokens. Let the prompt function return some text.")
        room = getattr(self._network.model.config, "max_position_embeddings", None)
        if room and len(tokens) + self._shape.max_tokens > room:
            raise ContextWindowError(
                f"A prompt of {len(tokens)} tokens and max_tokens={self._shape.max_tokens} do not fit in the "
                f"{room} that the model reads. Shorten the prompt, or lower max_tokens."
            )
        return tokens

    def _sample(self, prompts: Sequence[list[int]], seed: int) -> tuple[Samples, list[str]]:
        shape = self._shape
        with self._lock:
            samples = sample(self._network, prompts, self._stops, shape.max_tokens, shape.temperature, seed)
            replies = [[token for token in reply if token not in self._stops] for reply in samples.replies()]
            return samples, [self._tokenizer.decode(r, skip_special_tokens=True).strip() for r in replies]

    def _propose(self, prompt: tuple[int, ...], seed: int) -> list[str]:
        return self._sample([list(prompt)] * SAMPLES_AT_ONCE, seed)[1]

    def _values(self, prompts: Sequence[list[int]]) -> torch.Tensor:
        with self._lock, torch.no_grad():
            tokens, mask = pad(prompts, self._network.device)
            return torch.sigmoid(self._network(tokens, mask, last_position(tokens)).value_logits)


def _is_message(message: object) -> bool:
    return isinstance(message, dict) and all(isinstance(message.get(k), str) for k in ("role", "content"))
