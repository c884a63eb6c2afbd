"""MiniGrid's LavaGap, with only its grid as the observation, so that any trainer can take it."""

import gymnasium
from minigrid.wrappers import ImgObsWrapper


def make() -> ImgObsWrapper:
    return ImgObsWrapper(gymnasium.make("MiniGrid-LavaGapS6-v0"))
