import numpy as np
import pytest
from surefoot._network import Network

FLOATS = {"op": "floats", "width": 2}
LINEAR = {"op": "linear", "inputs": [0], "width": 3, "name": "actor.0"}
SHAPES = {"input.mean": (2,), "input.scale": (2,), "actor.0.weight": (2, 3), "actor.0.bias": (3,)}


def network(nodes, without=None):
    graph = {"nodes": nodes, "outputs": {"actor": len(nodes) - 1}}
    tensors = {name: np.ones(shape, np.float32) for name, shape in SHAPES.items() if name != without}
    return Network({"name": "g", "input_limit": 10, "graph": graph}, tensors)


@pytest.mark.parametrize("name", SHAPES)
def test_a_missing_tensor_is_refused(name):
    assert network([FLOATS, LINEAR]).needed("actor") == [0, 1]
    with pytest.raises(ValueError, match=f"group g has no tensor {name}"):
        network([FLOATS, LINEAR], without=name)


@pytest.mark.parametrize(
    ("message", "nodes"),
    [
        ("no tensor actor.0.table", [{**LINEAR, "table": True}]),
        ("of shape", [{**LINEAR, "width": 4}]),
        ("does not fit", [{"op": "concat", "inputs": [0, 0], "width": 2}]),
        ("nodes deep", [{"op": "tanh", "inputs": [i], "width": 2} for i in range(1024)]),
        ("too many for", [{"op": "concat", "inputs": [i, i], "width": 4 << i} for i in range(24)]),
    ],
)
def test_a_graph_past_the_limits_is_refused(message, nodes):
    with pytest.raises(ValueError, match=message):
        network([FLOATS, *nodes])
