"""mlagents-learn, with its server on loopback and without its ONNX export, which a recent PyTorch cannot make."""

from typing import Any

import grpc._server
from mlagents.trainers import learn
from mlagents.trainers.torch_entities.model_serialization import ModelSerializer

add_port = grpc._server._Server.add_insecure_port


def add_loopback_port(server: Any, address: str) -> Any:
    return add_port(server, address.replace("[::]", "127.0.0.1"))


grpc._server._Server.add_insecure_port = add_loopback_port
ModelSerializer.export_policy_model = lambda *_: None

if __name__ == "__main__":
    learn.main()
