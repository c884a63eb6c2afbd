"""Writes reference.json: whole updates worked out by PyTorch's autograd, in float64.

Run it in this folder, with PyTorch installed.
"""

import json

import torch
from torch.distributions import Bernoulli, Categorical, Normal

torch.set_default_dtype(torch.float64)
GAMMA, LAMBDA, ENTROPY, VALUE_WEIGHT, MAX_NORM, RATE = 0.9, 0.8, 0.05, 0.5, 0.5, 0.01
WIDTHS, RECOMPUTE_EVERY = [7, 5], 2


def rounded(*shape, spread=1.0):
    return (torch.randn(*shape) * spread).round(decimals=3)


def network(name, outputs):
    """Three real inputs, and one category of four."""
    params = {f"{name}.0.table": rounded(4, WIDTHS[0], spread=0.5)}
    for i, shape in enumerate(zip([3, *WIDTHS], [*WIDTHS, outputs])):
        params[f"{name}.{i}.weight"] = rounded(*shape, spread=0.5)
        params[f"{name}.{i}.bias"] = rounded(shape[1], spread=0.1)
    return params


def forward(params, name, obs, activation):
    x = obs[:, :3] @ params[f"{name}.0.weight"] + params[f"{name}.0.table"][obs[:, 3].long()] + params[f"{name}.0.bias"]
    for i in 1, 2:
        x = activation(x) @ params[f"{name}.{i}.weight"] + params[f"{name}.{i}.bias"]
    return x


def score(params, obs, mask, action, activation):
    """A masked choice of three, a button, and two reals."""
    out = forward(params, "actor", obs, activation)
    choice = Categorical(logits=out[:, :3].masked_fill(~mask, -torch.inf))
    button, reals = Bernoulli(logits=out[:, 4] - out[:, 3]), Normal(out[:, 5:], params["log_std"].exp())
    log_prob = (
        choice.log_prob(action[:, 0].long()) + button.log_prob(action[:, 1]) + reals.log_prob(action[:, 2:]).sum(1)
    )
    return log_prob, choice.entropy() + button.entropy() + reals.entropy().sum(1)


def stretch(params, steps, terminated, activation):
    rows = steps + (not terminated)
    obs = torch.cat([rounded(rows, 3), torch.randint(4, (rows, 1))], 1)
    choice, mask = torch.randint(3, (steps,)), torch.rand(rows, 3) < 0.6
    mask[range(steps), choice] = True
    action = torch.cat([choice[:, None], torch.randint(2, (steps, 1)), rounded(steps, 2)], 1)
    old = (score(params, obs[:steps], mask[:steps], action, activation)[0] + rounded(steps, spread=0.2)).round(
        decimals=3
    )
    reward = rounded(steps)
    stored = {
        "obs": obs.flatten().tolist(),
        "mask": (mask.long() @ torch.tensor([1, 2, 4]) + 24).tolist(),
        "action": action.flatten().tolist(),
        "logProb": old.tolist(),
        "reward": reward.tolist(),
        "ending": 3 if terminated else 2,
    }
    return stored, (obs[:steps], mask[:steps], action, old)


@torch.no_grad()
def estimate(params, stored, activation):
    """The advantages and the value targets of one stretch."""
    reward, obs = stored["reward"], torch.tensor(stored["obs"]).reshape(-1, 4)
    value = [*forward(params, "critic", obs, activation)[:, 0].tolist(), 0.0]
    deltas = [r + GAMMA * value[t + 1] - value[t] for t, r in enumerate(reward)]
    gaps = torch.tensor([sum((GAMMA * LAMBDA) ** k * d for k, d in enumerate(deltas[t:])) for t in range(len(reward))])
    return gaps, gaps + torch.tensor(value[: len(reward)])


def update(algo, activation, epochs):
    params = {**network("actor", 7), "log_std": rounded(2, spread=0.3), **network("critic", 1)}
    before = {name: p.flatten().tolist() for name, p in params.items()}
    stored, columns = zip(*(stretch(params, *s, activation) for s in [(31, True), (1, False), (38, False), (1, True)]))
    obs, mask, action, old = map(torch.cat, zip(*columns))
    weights = [p.requires_grad_() for p in params.values()]
    optimizer = torch.optim.RMSprop(weights, RATE, alpha=0.99, eps=1e-5)
    if algo == "ppo":
        optimizer = torch.optim.Adam(weights, RATE, eps=1e-5)
    metrics = {}
    for epoch in range(epochs):
        if epoch % RECOMPUTE_EVERY == 0:
            advantage, target = map(torch.cat, zip(*(estimate(params, s, activation) for s in stored)))
            if algo == "ppo":
                advantage = (advantage - advantage.mean()) / advantage.std(correction=0)
        log_prob, entropy = score(params, obs, mask, action, activation)
        ratio, clip = (log_prob - old).exp(), 0.2 if algo == "ppo" else torch.inf
        figures = {
            "policy_loss": -torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean(),
            "value_loss": (forward(params, "critic", obs, activation)[:, 0] - target).square().mean(),
            "entropy": entropy.mean(),
            "kl": (ratio - 1 - ratio.log()).mean(),
            "clip_fraction": ((ratio - 1).abs() > clip).double().mean(),
        }
        optimizer.zero_grad()
        (figures["policy_loss"] + VALUE_WEIGHT * figures["value_loss"] - ENTROPY * figures["entropy"]).backward()
        figures["gradient_norm"] = torch.nn.utils.clip_grad_norm_(weights, MAX_NORM)
        optimizer.step()
        for name, value in figures.items():
            metrics[name] = metrics.get(name, 0) + value.item() / epochs
    settings = {"gamma": GAMMA, "ppo.lambda": LAMBDA, "ppo.entropy": ENTROPY, "ppo.value_weight": VALUE_WEIGHT}
    settings |= {"max_grad_norm": MAX_NORM, "learning_rate": RATE, "ppo.epochs": epochs, "net.hidden": WIDTHS}
    settings["ppo.recompute_every"] = RECOMPUTE_EVERY
    return {
        "algo": algo,
        "settings": {**settings, "net.activation": activation.__name__},
        "shapes": {name: list(p.shape) for name, p in params.items()},
        "before": before,
        "batch": stored,
        "after": {name: p.flatten().round(decimals=7).tolist() for name, p in params.items()},
        "metrics": metrics,
    }


torch.manual_seed(1)
with open("reference.json", "w") as file:
    json.dump([update("ppo", torch.tanh, 4), update("a2c", torch.relu, 1)], file, separators=(",", ":"))
