"""A four-row mancala as a beginner might write it: no seed, no spaces, and a random opponent inside.

It does not know that some moves never end, or that some games go round for ever. About one game in a
thousand freezes in one of those ways. Surefoot names each, keeps a report that replays it, and trains on:

    surefoot train examples/beginner_bao.toml
"""

from __future__ import annotations

import random

import numpy as np

PITS = 24  # a player's ring: 0 to 11 are the outer row, and 12 to 23 the inner


def legal_moves(ring: list[int]) -> list[int]:
    heaps = [pit for pit in range(PITS) if ring[pit] > 1]
    return heaps or [pit for pit in range(PITS) if ring[pit] == 1 and ring[(pit + 1) % PITS] == 0]


def sow(ring: list[int], pit: int) -> int:
    """Sow lap after lap, and return the empty pit in which the last seed fell."""
    while True:
        seeds, ring[pit] = ring[pit], 0
        for _ in range(seeds):
            pit = (pit + 1) % PITS
            ring[pit] += 1
        if ring[pit] == 1:
            return pit


def play(own: list[int], other: list[int], pit: int) -> None:
    last = sow(own, pit)
    if last >= 12 and other[35 - last]:
        other[35 - last] = other[last - 12] = 0


class Bao:
    def reset(self) -> np.ndarray:
        self.mine, self.theirs = [2] * PITS, [2] * PITS
        return self.board()

    def board(self) -> np.ndarray:
        return np.array(self.mine + self.theirs).reshape(4, 12)

    def moves(self) -> list[int]:
        return legal_moves(self.mine)

    def step(self, action: int) -> tuple[np.ndarray, int, bool, dict[str, bool]]:
        play(self.mine, self.theirs, action)
        replies = legal_moves(self.theirs)
        if not replies:
            return self.board(), 1, True, {"won": True, "lost": False}
        play(self.theirs, self.mine, random.choice(replies))
        if not self.moves():
            return self.board(), -1, True, {"won": False, "lost": True}
        return self.board(), 0, False, {}
