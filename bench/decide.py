"""ONNX Runtime's side of the export benchmark: decide.py MODEL prints the processor time of one decision."""

from __future__ import annotations

import json
import sys
import time

import numpy as np
import onnxruntime
from onnx import TensorProto, helper

CALLS = 100_000


def microseconds(model: str | bytes) -> float:
    """Times the runtime's quickest way: one thread, and inputs and outputs that are bound once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    binding = session.io_binding()
    inputs = {port.name: np.ones([1, *port.shape[1:]], np.float32) for port in session.get_inputs()}
    for name, values in inputs.items():
        binding.bind_cpu_input(name, values)
    outputs = [onnxruntime.OrtValue.ortvalue_from_numpy(values) for values in session.run(None, inputs)]
    for port, value in zip(session.get_outputs(), outputs):
        binding.bind_ortvalue_output(port.name, value)
    began = time.process_time()
    for _ in range(CALLS):
        session.run_with_iobinding(binding)
    return 1e6 * (time.process_time() - began) / CALLS


def empty_graph() -> bytes:
    """Its time is more than all that calling from Python adds."""
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", 1]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "empty", [x], [y])
    return bytes(
        helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)]).SerializeToString()
    )


print(
    json.dumps(
        {"Version": onnxruntime.__version__, "Policy": microseconds(sys.argv[1]), "Empty": microseconds(empty_graph())}
    )
)
