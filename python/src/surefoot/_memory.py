"""What an agent keeps between observations: its network's state, the action that it repeats, and earlier frames."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ._actions import Actions
from ._images import Image
from ._tensorfile import Array

MAX_REPEAT = 1000


class Memory:
    """The places of those parts in an agent's row. Each byte of a frame has a number to itself."""

    def __init__(self, recurrent: int, repeat: int, actions: Actions, images: Sequence[Image]) -> None:
        if not 0 <= repeat <= MAX_REPEAT:
            raise ValueError(f"it repeats each action {repeat} times; the limit is {MAX_REPEAT}")
        self.repeat, self.actions, self.images = max(repeat, 1), actions, images
        self.size = 0
        self.recurrent = self._reserve(recurrent)
        self.repeats_left = self._reserve(int(repeat > 1))
        # A 1 at each chosen option, and then the reals.
        self.action = self._reserve(actions.mask_size + actions.reals if repeat > 1 else 0)
        self.earlier = [self._reserve((image.stack - 1) * image.frame_size) for image in images]
        self.previous = [self._reserve(image.deflicker * image.frame_size) for image in images]

    def _reserve(self, size: int) -> slice:
        self.size += size
        return slice(self.size - size, self.size)

    def stacks(self, memory: Array, frames: Sequence[Array]) -> list[Array]:
        """Each image as the network reads it, in planes, if these frames are decided on."""
        stacks = []
        for image, frame, earlier, previous in zip(self.images, frames, self.earlier, self.previous):
            newest = np.maximum(frame, memory[:, previous]) if image.deflicker else frame
            planes = np.concatenate([memory[:, earlier], newest], axis=1, dtype=np.float32)
            stacks.append(planes.reshape(len(memory), image.stack * image.planes, image.height, image.width))
        return stacks

    def repeats(self, memory: Array, legal: Array) -> Array:
        """Whether each agent takes its last action again: that must be due, and still legal."""
        if self.repeat == 1:
            return np.zeros(len(memory), bool)
        is_legal = (legal | (memory[:, self.action][:, : self.actions.mask_size] == 0)).all(axis=1)
        return np.asarray((memory[:, self.repeats_left.start] >= 1) & is_legal)

    def after_repeating(self, memory: Array, frames: Sequence[Array]) -> Array:
        after = memory.astype(np.float32)
        after[:, self.repeats_left] -= 1
        for image, frame, previous in zip(self.images, frames, self.previous):
            if image.deflicker:
                after[:, previous] = frame
        return after

    def note_decision(self, after: Array, stacks: Sequence[Array], drawn: Array, legal: Array) -> None:
        """Turn what `after_repeating` gave into the memory after a decision, but for the network's state."""
        for image, stack, earlier in zip(self.images, stacks, self.earlier):
            after[:, earlier] = stack.reshape(len(after), image.stack * image.frame_size)[:, image.frame_size :]
        if self.repeat == 1:
            return
        after[:, self.repeats_left] = self.repeat - 1
        after[:, self.action] = drawn
        for choice in self.actions.choices:
            best = np.where(legal[:, choice], drawn[:, choice], -np.inf).argmax(axis=1)
            after[:, self.action][:, choice] = np.arange(choice.stop - choice.start) == best[:, None]
