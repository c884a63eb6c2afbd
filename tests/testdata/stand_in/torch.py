"""Stands in for torch's global generator."""

import numpy as np

_generator = np.random.RandomState()
manual_seed, randint = _generator.seed, _generator.randint
