"""A game's rules, in a file apart from its world's."""

import random


def roll():
    return random.randrange(3)
