"""Writes reference.json: three updates each of DQN and SAC, worked out by PyTorch's autograd in float64.

Run it in this folder, with PyTorch installed.
"""

import json

import torch
from torch.distributions import Normal, TanhTransform, TransformedDistribution
from torch.nn import functional

torch.set_default_dtype(torch.float64)
ROWS, STEPS, WIDTHS, RATE, MAX_NORM, TAU = 70, 3, [7, 5], 0.01, 0.5, 0.25
CHOICES = [slice(0, 3), slice(3, 5)]  # DQN has a masked choice of three, and a button
REALS, TARGET_ENTROPY = 2, -0.5


def rounded(*shape, spread=1.0):
    return (torch.randn(*shape) * spread).round(decimals=3)


def network(name, floats, outputs, layer_norm):
    """It reads some real inputs, and one category of four."""
    params = {f"{name}.0.table": rounded(4, WIDTHS[0], spread=0.5)}
    for i, shape in enumerate(zip([floats, *WIDTHS], [*WIDTHS, outputs])):
        params[f"{name}.{i}.weight"] = rounded(*shape, spread=0.3)
        params[f"{name}.{i}.bias"] = rounded(shape[1], spread=0.1)
        if layer_norm and i < len(WIDTHS):
            params[f"{name}.{i}.norm.gain"] = 1 + rounded(shape[1], spread=0.2)
            params[f"{name}.{i}.norm.bias"] = rounded(shape[1], spread=0.1)
    return params


def forward(params, name, obs, *action):
    x = torch.cat([obs[:, :3], *action], 1) @ params[f"{name}.0.weight"]
    x = x + params[f"{name}.0.table"][obs[:, 3].long()] + params[f"{name}.0.bias"]
    for i, width in enumerate(WIDTHS):
        if f"{name}.{i}.norm.gain" in params:
            x = functional.layer_norm(x, [width], params[f"{name}.{i}.norm.gain"], params[f"{name}.{i}.norm.bias"])
        x = x.relu() @ params[f"{name}.{i + 1}.weight"] + params[f"{name}.{i + 1}.bias"]
    return x


def transitions():
    def observations():
        return torch.cat([rounded(ROWS, 3), torch.randint(4, (ROWS, 1))], 1)

    return {
        "obs": observations(),
        "nextObs": observations(),
        "return": rounded(ROWS),
        "discount": 0.9 * (torch.rand(ROWS) < 0.8),
        "weight": torch.rand(ROWS).round(decimals=3),
    }


def masks(choice):
    legal = torch.cat([torch.rand(ROWS, 3) < 0.6, torch.ones(ROWS, 2, dtype=torch.bool)], 1)
    legal[range(ROWS), choice] = True
    return legal


def dqn(refined):
    """Refined means double, duelling, with layer normalisation and with the squared loss."""
    batch, action = transitions(), torch.stack([torch.randint(3, (ROWS,)), torch.randint(2, (ROWS,))], 1)
    legal, next_legal = masks(action[:, 0]), masks(torch.randint(3, (ROWS,)))
    bits = 2 ** torch.arange(5)
    batch |= {"action": action, "mask": legal.long() @ bits, "nextMask": next_legal.long() @ bits}

    def q_values(params, obs, mask):
        out = forward(params, "actor", obs)
        for choice in CHOICES:
            q, allowed = out[:, choice], mask[:, choice]
            if refined:
                q = q + (out[:, -1] - (q * allowed).sum(1) / allowed.sum(1))[:, None]
            yield q.masked_fill(~allowed, -torch.inf)

    def pick(choices, indices):
        return torch.stack([q[range(ROWS), index] for q, index in zip(choices, indices)], 1)

    def losses(params, target):
        with torch.no_grad():
            best = [q.argmax(1) for q in q_values(params if refined else target, batch["nextObs"], next_legal)]
            y = batch["return"] + batch["discount"] * pick(q_values(target, batch["nextObs"], next_legal), best).mean(1)
        q = pick(q_values(params, batch["obs"], legal), action.T)
        targets = y[:, None].expand_as(q)
        penalty = (q - targets) ** 2 / 2 if refined else functional.huber_loss(q, targets, reduction="none")
        loss = (batch["weight"][:, None] * penalty).mean()
        batch["errors"] = (q - y[:, None]).abs().mean(1).detach()
        return loss, {"value_loss": loss, "mean_value": q.mean()}

    settings = {"dqn.double": refined, "dqn.duelling": refined, "dqn.prioritised": True}
    settings["dqn.loss"] = "squared" if refined else "huber"
    return updates("dqn", settings, refined, lambda: network("actor", 3, 5 + refined, refined), batch, losses)


def sac(layer_norm):
    batch = transitions() | {"action": rounded(ROWS, REALS).tanh(), "noises": rounded(2, ROWS, REALS)}

    def networks():
        params = network("actor", 3, 2 * REALS, layer_norm) | {"log_temperature": rounded(1, spread=0.5)}
        return params | network("critic1", 3 + REALS, 1, layer_norm) | network("critic2", 3 + REALS, 1, layer_norm)

    def sample(params, obs, noise):
        mean, log_std = forward(params, "actor", obs).chunk(2, 1)
        squash = TanhTransform(cache_size=1)
        action = squash(mean + log_std.exp() * noise)
        return action, TransformedDistribution(Normal(mean, log_std.exp()), squash).log_prob(action).sum(1)

    def critics(params, obs, action):
        return [forward(params, name, obs, action)[:, 0] for name in ("critic1", "critic2")]

    def losses(params, target):
        alpha = params["log_temperature"].exp().detach()
        with torch.no_grad():
            action, log_prob = sample(params, batch["nextObs"], batch["noises"][1])
            soft_value = torch.min(*critics(target, batch["nextObs"], action)) - alpha * log_prob
            y = batch["return"] + batch["discount"] * soft_value
        values = critics(params, batch["obs"], batch["action"])
        critic_loss = sum(functional.mse_loss(q, y) for q in values) / 2
        action, log_prob = sample(params, batch["obs"], batch["noises"][0])
        fixed = {name: p.detach() for name, p in params.items()}
        policy_loss = (alpha * log_prob - torch.min(*critics(fixed, batch["obs"], action))).mean()
        alpha_loss = -(params["log_temperature"] * (log_prob + TARGET_ENTROPY * REALS).detach()).mean()
        metrics = {"value_loss": critic_loss, "policy_loss": policy_loss, "entropy": -log_prob.mean()}
        return critic_loss + policy_loss + alpha_loss, metrics | {"mean_value": torch.stack(values).mean()}

    settings = {"sac.entropy": TARGET_ENTROPY, "noise.min": 1e-4, "noise.max": 100}
    return updates("sac", settings, layer_norm, networks, batch, losses)


def flat(tensors):
    return {name: t.double().flatten().round(decimals=7).tolist() for name, t in tensors.items()}


def updates(algo, settings, layer_norm, networks, batch, losses):
    params, target = networks(), networks()

    def weights():
        return flat(params | {"target/" + name: p for name, p in target.items()})

    before, metrics = weights(), {}
    optimizer = torch.optim.Adam([p.requires_grad_() for p in params.values()], RATE, eps=1e-5)
    for _ in range(STEPS):
        loss, figures = losses(params, target)
        optimizer.zero_grad()
        loss.backward()
        figures["gradient_norm"] = torch.nn.utils.clip_grad_norm_(params.values(), MAX_NORM)
        optimizer.step()
        for name, p in target.items():
            p.lerp_(params[name].detach(), TAU)
        for name, value in figures.items():
            metrics[name] = metrics.get(name, 0) + value.item() / STEPS
    settings |= {f"{algo}.batch": ROWS, f"{algo}.tau": TAU, "max_grad_norm": MAX_NORM, "learning_rate": RATE}
    return {
        "algo": algo,
        "steps": STEPS,
        "settings": settings | {"net.hidden": WIDTHS, "net.activation": "relu", "net.layer_norm": layer_norm},
        "shapes": {name: list(p.shape) for name, p in params.items()},
        "before": before,
        "batch": flat(batch),
        "after": weights(),
        "metrics": metrics,
    }


torch.manual_seed(1)
with open("reference.json", "w") as file:
    json.dump([dqn(False), dqn(True), sac(False), sac(True)], file, separators=(",", ":"))
