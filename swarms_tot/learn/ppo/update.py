"""Improves the network on one batch of rewarded steps."""

import random

import torch
from torch import Tensor

from swarms_tot.errors import SettingsError
from swarms_tot.learn.ppo import objective
from swarms_tot.learn.ppo.network import Network
from swarms_tot.learn.ppo.records import Training
from swarms_tot.learn.ppo.sampling import Samples

VALUE_LEARNING_RATE = 0.02
MAX_GRADIENT_NORM = 1.0


class Learner:
    def __init__(self, network: Network, temperature: float, settings: Training) -> None:
        self._network, self._temperature, self._settings = network, temperature, settings
        self._weights = network.trained()
        self._optimiser = torch.optim.Adam(network.adapters.parameters(), lr=settings.learning_rate)
        value_head = [network.value_weight, network.value_bias]
        self._optimiser.add_param_group({"params": value_head, "lr": VALUE_LEARNING_RATE})

    def update(self, samples: Samples, rewards: Tensor, rng: random.Random) -> dict[str, float]:
        """Run PPO's epochs. Returns figures of the policy that sampled the batch."""
        settings, acted = self._settings, samples.acted
        advantages = objective.advantages(samples.values, rewards, acted, settings.gae_lambda)
        # Centred but not scaled: rewards have a fixed range, and scaling would blow up the noise of
        # a batch in which every step did equally well.
        advantages -= advantages[acted].mean()
        reference = torch.zeros_like(samples.log_probs)
        order = list(range(len(rewards)))
        with torch.no_grad(), self._network.as_reference():
            parts = [self._replay(samples[rows])[0] for rows in self._minibatches(order)]
            reference[acted] = torch.cat(parts)

        for _ in range(settings.epochs):
            rng.shuffle(order)
            for rows in self._minibatches(order):
                batch = samples[rows]
                log_probs, value_logits = self._replay(batch)
                old, advantage = batch.log_probs[batch.acted], advantages[rows][acted[rows]]
                self._step(
                    objective.clipped_loss(log_probs, old, advantage, settings.clip)
                    + settings.kl_penalty * objective.divergence(log_probs, reference[rows][acted[rows]])
                    + objective.value_loss(value_logits, rewards[rows], batch.acted)
                )

        expected = samples.values[acted & (acted.cumsum(1) == 1)]
        return {
            "kl": float((samples.log_probs - reference)[acted].mean()),
            "entropy": float(-samples.log_probs[acted].mean()),
            "value_error": float((expected - rewards).square().mean()),
            "tokens": float(acted.sum() / len(acted)),
        }

    def state(self) -> dict[str, Tensor]:
        """The trained weights, and the optimiser's memory of each."""
        memory = {
            f"{name}/{key}": tensor
            for name, weight in self._weights.items()
            for key, tensor in self._optimiser.state.get(weight, {}).items()
        }
        return {**self._weights, **memory}

    def restore_optimiser(self, tensors: dict[str, Tensor]) -> None:
        for label, tensor in tensors.items():
            name, _, key = label.partition("/")
            if key:  # Adam counts its steps on the CPU, wherever the weights are.
                weight = self._weights[name]
                self._optimiser.state[weight][key] = tensor if key == "step" else tensor.to(weight.device)

    def _minibatches(self, order: list[int]) -> list[Tensor]:
        return list(torch.tensor(order, device=self._network.device).split(self._settings.minibatch_size))

    def _replay(self, batch: Samples) -> tuple[Tensor, Tensor]:
        """The log-probability of each token that was chosen, and the value's logit before it."""
        output = self._network(batch.tokens, batch.mask, batch.acted, batch.trunk)
        logits, chosen = output.logits / self._temperature, batch.actions[batch.acted]
        return -torch.nn.functional.cross_entropy(logits, chosen, reduction="none"), output.value_logits

    def _step(self, loss: Tensor) -> None:
        self._optimiser.zero_grad()
        loss.backward()
        if not torch.nn.utils.clip_grad_norm_(self._network.adapters.parameters(), MAX_GRADIENT_NORM).isfinite():
            raise SettingsError("Training diverged: a gradient is not finite. Start again at a lower learning_rate.")
        self._optimiser.step()
