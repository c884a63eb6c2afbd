"""Acting on pictures. tests/package_images_test.go compares the bytes and the actions with Go's."""

import numpy as np
import pytest
import surefoot
from gymnasium import spaces
from surefoot._images import read_images
from surefoot._observations import Observations
from surefoot._parts import Part
from surefoot._windows import Window
from worlds import TINY, play


class Film:
    """Every episode shows the same frames, and the return is a fingerprint of the actions."""

    observation_space = spaces.Box(0, 255, (20, 15, 3), np.uint8)
    action_space = spaces.Discrete(5)

    def reset(self, *, seed=None, options=None):
        self.rng, self.steps = np.random.default_rng(0), 0
        return self.frame(), {}

    def frame(self):
        return self.rng.integers(0, self.rng.integers(2, 256, (20, 1, 1)), (20, 15, 3)).astype(np.uint8)

    def step(self, action):
        self.steps += 1
        return self.frame(), action * self.rng.normal(), self.steps == 21, False, {}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    image = {"size": [12, 12], "stack": 2, "deflicker": True}
    learning = {"algo": "dqn", "dqn": {"burn_in": 16, "buffer": 100}}
    out = tmp_path_factory.mktemp("film") / "run"
    return surefoot.train(Film, out=out, image=image, action_repeat=2, **learning, **TINY)


def test_it_plays_raw_frames_as_the_trainer_does(run):
    policy, frame = surefoot.load(run), Film().reset()[0]
    assert play(Film(), policy) == pytest.approx(surefoot.evaluate(run, episodes=1).mean_return, abs=1e-3)
    values = policy.q_values(frame, memory=policy.new_memory())
    assert values.argmax() == policy.act(frame, memory=policy.new_memory())
    assert (policy.q_values(frame - 0.3, memory=policy.new_memory()) == values).all()


@pytest.mark.parametrize(
    ("message", "spoil"),
    [
        ("multiply it by 255", lambda frame: frame / 255),
        (r"obs\[0,0,0\] is 300, but an image holds bytes", lambda frame: np.full(frame.shape, 300)),
        (r"obs\[0,0,0\] is nan", lambda frame: frame * np.nan),
        (r"has shape \(3, 20, 15\)", lambda frame: frame.transpose(2, 0, 1)),
    ],
)
def test_what_is_no_picture_is_refused(run, message, spoil):
    policy = surefoot.load(run)
    memory = policy.new_memory()
    with pytest.raises(ValueError, match=message):
        policy.act(spoil(Film().reset()[0]), memory=memory)
    assert not memory.any()


@pytest.mark.parametrize(
    ("message", "changes"),
    [
        ("does not say how to read", []),
        ("do not exist or are out of order", [{"field": 1}]),
        ("do not exist or are out of order", [{}, {}]),
        ("cannot be that image", [{"grey": True}]),
        ("cannot be that image", [{"stack": 65}]),
        ("cannot be that image", [{"channels_first": True}]),
        ("the limit is 16777216", [{"height": 4096, "width": 4096}]),
    ],
)
def test_an_image_past_the_limits_is_refused(message, changes):
    designs = [{"field": 0, "height": 8, "width": 8, "stack": 1, **change} for change in changes]
    with pytest.raises(ValueError, match=message):
        read_images(designs, [Part({"name": "obs", "kind": "image", "shape": [8, 8, 2]})])


@pytest.mark.parametrize("change", [{"stride": 0}, {"stride": 4}, {"size": 17}, {"padding": 2}, {"channels": 2}])
def test_a_window_past_the_limits_does_not_fit(change):
    design = {"height": 5, "width": 5, "channels": 1, "size": 3, "stride": 1}
    assert Window(design).fits([25], 9 * 16)
    assert not Window({**design, **change}).fits([25], 9 * 16)


def test_a_small_file_cannot_ask_for_a_large_image():
    design = {
        "observation": [{"name": "obs", "kind": "image", "shape": [8, 8]}],
        "images": [{"field": 0, "height": 2048, "width": 2048, "stack": 1}],
    }
    assert Observations(design, 0, True, weights=1 << 20).images
    with pytest.raises(ValueError, match="so few weights"):
        Observations(design, 0, True, weights=1000)
