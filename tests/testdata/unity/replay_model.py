"""Give an exported model each decision in a game's trace, and require the actions that the game was sent."""

import json
import sys

import numpy as np
import onnxruntime

with open(sys.argv[2]) as file:
    decisions = [entry for entry in map(json.loads, file) if "sensors" in entry]
inputs = {f"obs_{i}": np.float32([d["sensors"][i] for d in decisions]) for i in range(len(decisions[0]["sensors"]))}
inputs["action_masks"] = 1 - np.float32([d["forbidden"] for d in decisions])
continuous, discrete = onnxruntime.InferenceSession(sys.argv[1]).run(
    ["deterministic_continuous_actions", "deterministic_discrete_actions"], inputs
)
assert len(decisions) >= 40 and continuous.std() > 0.01, "the trace would not show a wrong input"
np.testing.assert_allclose(continuous, [d["continuous"] for d in decisions], atol=1e-4)
np.testing.assert_array_equal(discrete, [d["discrete"] for d in decisions])
