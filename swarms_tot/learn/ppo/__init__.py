"""Train a small language model, with PPO, to propose the steps that your verifier accepts. Needs the `ppo` extra."""

from swarms_tot.errors import needs_extra

with needs_extra("ppo"):
    from swarms_tot.learn.ppo.policy import Policy
    from swarms_tot.learn.ppo.records import Iteration, Training
    from swarms_tot.learn.ppo.training import train

__all__ = ["Iteration", "Policy", "Training", "train"]
