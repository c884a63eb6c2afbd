"""Runs graphs in ONNX Runtime. Each line in names a model and its inputs, and each line out has its outputs."""

import base64
import json
import sys

import numpy as np
import onnx
import onnxruntime

TYPES = {"tensor(float)": np.float32, "tensor(uint8)": np.uint8, "tensor(int64)": np.int64, "tensor(bool)": np.bool_}

onnxruntime.set_default_logger_severity(3)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
sessions = {}
for line in sys.stdin:
    job = json.loads(line)
    if job["model"] not in sessions:
        onnx.checker.check_model(job["model"], full_check=True)
        sessions[job["model"]] = onnxruntime.InferenceSession(job["model"], options)
    session = sessions[job["model"]]
    feed = {
        port.name: np.frombuffer(base64.b64decode(job["inputs"][port.name]), "<f4")
        .astype(TYPES[port.type])
        .reshape(-1, *port.shape[1:])
        for port in session.get_inputs() + session.get_overridable_initializers()
        if port.name in job["inputs"]
    }
    assert len(feed) == len(job["inputs"]), f"it takes only {list(feed)}"
    outputs = {}
    for port, values in zip(session.get_outputs(), session.run(None, feed)):
        assert list(values.shape[1:]) == port.shape[1:] and values.dtype == TYPES[port.type], port
        outputs[port.name] = values.reshape(len(values), -1).tolist()
    print(json.dumps(outputs), flush=True)
