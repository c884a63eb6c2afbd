"""A world that needs nothing of the folders above."""

from gymnasium.envs.classic_control import CartPoleEnv as Dice  # noqa: F401
