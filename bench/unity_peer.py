"""mlagents-learn, with its server on loopback."""

from typing import Any

import grpc._server
from google.protobuf.internal import api_implementation
from mlagents.trainers import learn

add_port = grpc._server._Server.add_insecure_port


def add_loopback_port(server: Any, address: str) -> Any:
    return add_port(server, address.replace("[::]", "127.0.0.1"))


grpc._server._Server.add_insecure_port = add_loopback_port

if __name__ == "__main__":
    if api_implementation.Type() == "python":
        raise SystemExit("This protobuf has no compiled part, which would make mlagents-learn unfairly slow.")
    learn.main()
