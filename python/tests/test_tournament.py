"""Self-play's rating, and tournaments between runs and functions."""

import numpy as np
import pytest
import surefoot


def first_legal(obs, mask):
    return int(mask.argmax())


def test_a_tournament_and_its_players():
    tiny = {"worlds": 4, "threads": 1, "net": {"hidden": [8]}, "ppo": {"batch": 1000, "epochs": 1}}
    run = surefoot.train("bao", steps=6000, checkpoint={"every": 0}, self_play={"pool": 2}, progress=False, **tiny)
    assert run.self_play.rating is not None
    assert run.self_play.past_selves[0].steps == 0

    result = surefoot.tournament(run, "greedy", first_legal, games=4, earlier=1, progress=False)
    players = {player.name: player for player in result.tournament.players}
    assert (result.run / "tournament.json").is_file()
    assert players["first_legal"].matches == 12
    assert players["greedy"].rating_interval[0] < players["greedy"].rating
    assert len(result.tournament.pairs) == 6

    (checkpoint,) = [player for name, player in players.items() if "@" in name]
    obs, mask = np.full(48, 2), np.ones(24, bool)
    chances = [surefoot.load(name).probabilities(obs, mask) for name in (checkpoint, f"{run.run}@0", run)]
    assert not np.array_equal(chances[0], chances[1])
    assert not np.array_equal(chances[0], chances[2])
    assert surefoot.evaluate(checkpoint, episodes=2).episodes == 2
    with pytest.raises(surefoot.Refusal, match="no player named"):
        surefoot.tournament(run, "nobody")
