"""Imports its neighbour as a file of a package does."""

from .parts import Dice  # noqa: F401
