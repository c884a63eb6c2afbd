"""Requires that the Python package prepares the bytes, and takes the actions, that Go did: RUN CASES.json"""

import base64
import json
import sys

import numpy as np
import surefoot

policy = surefoot.load(sys.argv[1])
group = policy._group(None)
with open(sys.argv[2]) as file:
    lives = json.load(file)


def observation(step):
    return {field.name: np.reshape(step["obs"][field.name], field.shape) for field in group.observations.fields}


for life in lives:
    memory, state = policy.new_memory(), None
    for step in life:
        obs = observation(step)
        if step["pixels"]:
            images = group.decide(obs, step["mask"], None, memory).network.seen.images
            prepared = np.concatenate([image.ravel() for image in images]).astype(np.uint8).tobytes()
            assert prepared == base64.b64decode(step["pixels"])[: len(prepared)]
            assert np.isfinite(policy.log_prob(obs, (step["action"][0], step["action"][1:]), memory=memory))
        np.testing.assert_allclose(np.hstack(policy.act(obs, step["mask"], memory=memory)), step["action"], atol=2e-3)
        action, state = policy.predict(obs, state, action_masks=step["mask"])
        np.testing.assert_allclose(np.hstack(action), step["action"], atol=2e-3)

memories = policy.new_memory(len(lives))
for steps in zip(*lives):
    actions = policy.act([observation(step) for step in steps], [step["mask"] for step in steps], memory=memories)
    np.testing.assert_allclose(np.column_stack(actions), [step["action"] for step in steps], atol=2e-3)
