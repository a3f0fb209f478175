"""PPO's arithmetic, against figures worked out from its definitions."""

import math

import pytest

pytest.importorskip("torch")

import torch

from swarms_tot.learn.ppo import objective

ACTED = torch.tensor([[False, True, True, True], [False, True, False, False]])
VALUES = torch.tensor([[9.0, 0.5, 0.6, 0.8], [9.0, 0.3, 9.0, 9.0]])
REWARDS = torch.tensor([1.0, 0.0])


@pytest.mark.parametrize(
    ("gae_lambda", "expected"), [(0, [0.1, 0.2, 0.2]), (0.5, [0.25, 0.3, 0.2]), (1, [0.5, 0.4, 0.2])]
)
def test_advantages_skip_the_prompt_and_the_padding(gae_lambda, expected):
    estimates = objective.advantages(VALUES, REWARDS, ACTED, gae_lambda)
    assert torch.allclose(estimates, torch.tensor([[0, *expected], [0, -0.3, 0, 0]]))


@pytest.mark.parametrize(
    ("ratio", "advantage", "slope"), [(1.1, 1, -1.1), (1.3, 1, 0), (0.5, 1, -0.5), (0.7, -1, 0), (1.5, -1, 1.5)]
)
def test_clipping_stops_a_move_only_in_the_favoured_direction(ratio, advantage, slope):
    log_prob = torch.tensor([math.log(ratio)], requires_grad=True)
    objective.clipped_loss(log_prob, torch.zeros(1), torch.tensor([advantage]), clip=0.2).backward()
    assert float(log_prob.grad) == pytest.approx(slope)


def test_the_divergence_of_a_fair_sample_is_the_true_one():
    policy, reference = torch.tensor([0.75, 0.25]), torch.tensor([0.4, 0.6])
    drawn = [0, 0, 0, 1]
    estimate = objective.divergence(policy[drawn].log(), reference[drawn].log())
    assert float(estimate) == pytest.approx(float((policy * (policy / reference).log()).sum()), abs=1e-6)


def test_the_value_loss_is_least_at_the_mean_reward():
    logit = torch.tensor(0.25).logit().requires_grad_()
    acted = torch.ones(4, 2, dtype=torch.bool)
    objective.value_loss(logit.expand(8), torch.tensor([1.0, 0, 0, 0]), acted).backward()
    assert float(logit.grad) == pytest.approx(0, abs=1e-6)
