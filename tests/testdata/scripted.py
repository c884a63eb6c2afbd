"""A world in RLlib's shape that plays a script, and checks who is asked to act."""

from gymnasium import spaces

ALL = "__all__"


def line(sees="", pays=None, terminated=(), truncated=(), acts=None):
    """One step's answer. Those who see act next, unless acts says otherwise."""
    return sees, pays or {}, terminated, truncated, sees if acts is None else acts


def end(sees="", pays=None):
    return line(sees, pays, terminated=[ALL])


SCRIPTS = {
    "reward_while_waiting": [line("a"), line("b", {"a": 1}), line("b", {"a": 2}), end("", {"a": 4, "b": 1})],
    "reward_before_birth": [line("a"), line("a", {"a": 0, "b": 100}), line("ab", {"b": 100}), end("", {"b": 2})],
    "joins_on_last_step": [line("a"), end("ab", {"a": 1, "b": 100})],
    "joins_and_ends": [line("a"), line("ab", {"b": 100}, terminated="b", acts="a"), end("", {"a": 1})],
    "terminated_unseen": [line("ab"), line("a", {"b": 3}, terminated="b"), end("a", {"a": 1})],
    "truncated_unseen": [line("ab"), line("a", {"b": 3}, truncated="b"), line("", {"a": 1}, truncated=[ALL])],
    "no_reward_key": [line("ab"), line("ab", {"a": None}), end("ab", {"a": 2})],
    "ended_still_listed": [
        line("ab"),
        line("ab", {"b": 3}, terminated="b", acts="a"),
        line("ab", {"b": 0}, terminated="b", acts="a"),
        end("ab", {"a": 1}),
    ],
    "returns": [line("ab"), line("a", {"b": 1}, terminated="b"), line("ab"), end("", {"b": 5})],
    "empty_a_while": [line(), line("a"), line("", {"a": 1}, terminated="a"), line(), line("b"), end("", {"b": 3})],
    "all_have_ended": [line("ab"), line("a", {"b": 1}, terminated="b"), line("a", {"a": 3}, truncated="a")],
    "misspelt_all": [line("a"), line("a", {"a": 1}, terminated=["all"])],
    "stray_flag": [line("a"), line("a", terminated=["everyone"]), end("", {"a": 1})],
    "late_reward": [line("ab"), line("a", terminated="b"), end("", {"a": 2, "b": 100})],
    "misspelt_reward": [line("a"), end("", {"A": 100})],
    "vanishes": [line("ab"), *[line("a")] * 12, end("a", {"a": 2})],
    "goes_missing": [line("ab"), line("a", {"b": 1}), line("ab"), end("", {"b": 5})],
    "bad_reward": [line("ab"), line("ab"), line("ab", {"b": [1, 2]})],
    "nan_reward": [line("ab"), line("ab"), line("a", {"b": float("nan")})],
}


class Scripted:
    observation_space, action_space = spaces.Discrete(20), spaces.Discrete(2)

    def __init__(self, config):
        self.script = SCRIPTS[config["script"]]
        if config["script"] == "all_have_ended":
            self.possible_agents = ["a", "b"]

    def reset(self, *, seed=None, options=None):
        self.t = 0
        return dict.fromkeys(self.script[0][0], 0), {}

    def step(self, actions):
        assert set(actions) == set(self.script[self.t][-1]), actions
        self.t += 1
        sees, pays, terminated, truncated, _ = self.script[self.t]
        return dict.fromkeys(sees, self.t), pays, dict.fromkeys(terminated, True), dict.fromkeys(truncated, True), {}
