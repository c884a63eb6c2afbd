"""Print, as JSON, the spaces of a Gymnasium task and some episodes of it."""

import json
import sys

import gymnasium
import numpy as np

# Which way to push, from an observation. Chance alone reaches neither goals nor speed limits.
SKILLED = {
    "CartPole-v1": lambda obs: 0.1 * obs[0] + 0.3 * obs[1] + 5 * obs[2] + obs[3] > 0,
    "Acrobot-v1": lambda obs: obs[5] > 0,
    "MountainCar-v0": lambda obs: obs[1] > 0,
    "Pendulum-v1": lambda obs: obs[2] > 0,
}

# Starts from which one step meets a wall or a speed limit.
EDGES = {
    "CartPole-v1": [[2.39, 1, 0, 0], [-2.39, -1, 0, 0]],
    "Acrobot-v1": [[0, 0, 12.5, 28], [0, 1, -12.5, -28], [1, 2, 12.5, -28]],
    "MountainCar-v0": [[-1.19, -0.05], [-0.6, 0.07], [-0.5, -0.07], [0.56, 0.07], [0.55, -0.02]],
    "Pendulum-v1": [[1, 8], [-1, -8]],
}


def bounds(space):
    if isinstance(space, gymnasium.spaces.Discrete):
        return {"kind": "discrete", "low": [0], "high": [int(space.n) - 1]}
    return {
        "kind": "continuous",
        "shape": space.shape,
        "low": np.nan_to_num(space.low).tolist(),
        "high": np.nan_to_num(space.high).tolist(),
    }


def episode(task, seed, skilled, start=None):
    obs, _ = task.reset(seed=seed)
    space = task.action_space
    space.seed(seed)
    if start is not None:
        task.unwrapped.state = start
    task.unwrapped.state = np.array(task.unwrapped.state, dtype=np.float64)
    steps = []
    while True:
        action = space.sample()
        if skilled:
            side = "high" if SKILLED[task.spec.id](obs) else "low"
            action = np.full_like(action, bounds(space)[side][0])[()]
        state = [float(x) for x in task.unwrapped.state]
        obs, reward, terminated, truncated, _ = task.step(action)
        steps.append(
            {
                "state": state,
                "action": np.ravel(action).tolist(),
                "obs": obs.tolist(),
                "reward": float(reward),
                "terminated": bool(terminated),
                "truncated": bool(truncated),
            }
        )
        if terminated or truncated:
            return steps


def main(name):
    task = gymnasium.make(name)
    episodes = [episode(task, seed, skilled=seed % 2) for seed in range(6)]
    episodes += [episode(task, 0, False, start) for start in EDGES[name]]
    starts = []
    for seed in range(2000):
        task.reset(seed=seed)
        starts.append(np.array(task.unwrapped.state, dtype=np.float64))
    record = {
        "observation": bounds(task.observation_space),
        "action": bounds(task.action_space),
        "starts": [np.min(starts, axis=0).tolist(), np.max(starts, axis=0).tolist()],
        "episodes": episodes,
    }
    json.dump(record, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
