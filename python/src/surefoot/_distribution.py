"""The actions that a network's outputs stand for, at some noise: how to draw one, and how likely each is."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from ._actions import Actions
from ._tensorfile import Array

VALUES, SQUASHED = "values", "squashed"
# SAC's actions are held this far within -1..1, where tanh can be undone.
MARGIN = 1e-6


class Distribution:
    def __init__(self, design: Mapping[str, Any], tensors: Mapping[str, Array], actions: Actions) -> None:
        self.kind, self.actions = design.get("kind"), actions
        self.spread = np.exp(tensors.get("log_std", np.zeros(0, np.float32)))
        self.spread_bounds = np.asarray(design.get("spread", ()), np.float32)

    def draw(self, outputs: Array, noise: float, rng: Generator) -> Array:
        """Give scores, whose largest legal one is each choice's draw, and then reals on a scale of -1 to 1."""
        scores, (reals, spreads) = outputs[:, : self.actions.mask_size], self._gaussian(outputs)
        if noise and self.kind == VALUES:
            counts = [choice.stop - choice.start for choice in self.actions.choices]
            at_random = np.repeat(rng.random((len(scores), len(counts))) < noise, counts, axis=1)
            scores = np.where(at_random, rng.random(scores.shape), scores)
        elif noise:  # the largest of these sums is a draw from the softmax of scores / noise
            scores = scores + noise * rng.gumbel(size=scores.shape)
            reals = reals + noise * spreads * rng.standard_normal(reals.shape)
        return np.hstack([scores, np.tanh(reals) if self.kind == SQUASHED else reals]).astype(np.float32)

    def option_log_probs(self, outputs: Array, legal: Array, noise: float) -> Array:
        """Those of each choice's options, end to end."""
        scores = np.where(legal, outputs[:, : self.actions.mask_size].astype(np.float64), -np.inf)
        for choice in self.actions.choices:
            own, allowed = scores[:, choice], legal[:, choice]
            if noise and self.kind != VALUES:
                own = (own - own.max(axis=1, keepdims=True)) / noise
                scores[:, choice] = own - np.log(np.exp(own).sum(axis=1, keepdims=True))
                continue
            is_best, at_random = np.arange(own.shape[1]) == own.argmax(axis=1)[:, None], min(noise, 1)
            with np.errstate(divide="ignore"):
                shares = allowed / allowed.sum(axis=1, keepdims=True)
                scores[:, choice] = np.log((1 - at_random) * is_best + at_random * shares)
        return scores

    def log_density(self, outputs: Array, reals: Array, noise: float) -> Array:
        """That of each row's reals, which are given on a scale of -1 to 1, in the world's units."""
        if self.actions.reals and not noise:
            raise ValueError("with a noise of 0, a continuous action has no density")
        (means, spreads), reals = self._gaussian(outputs), reals.astype(np.float64)
        varies = self.actions.reach > 0
        slopes = np.where(varies, self.actions.reach, 1)
        if self.kind == SQUASHED:
            reals = np.clip(reals, MARGIN - 1, 1 - MARGIN)
            reals, slopes = np.arctanh(reals), slopes * (1 - reals**2)
        spreads = noise * spreads
        logs = -(((reals - means) / spreads) ** 2) / 2 - np.log(spreads * slopes * math.sqrt(2 * math.pi))
        return np.asarray(logs[:, varies].sum(axis=1))

    def _gaussian(self, outputs: Array) -> tuple[Array, Array]:
        first, count = self.actions.mask_size, self.actions.reals
        if self.kind == SQUASHED:
            return outputs[:, :count], np.exp(np.clip(outputs[:, count:], *np.log(self.spread_bounds)))
        return outputs[:, first : first + count], self.spread
