"""A world that draws from torch as it is imported, and on every step."""

import torch
from single import Cue

TABLE = torch.randint(3, size=100)


class Drawn(Cue):
    def draw(self):
        return TABLE[torch.randint(100)]
