"""A stand-in for a Unity build, on gRPC's own library and ML-Agents' generated messages. It has every kind of sensor.

What its agents see depends on nothing but the steps since the last reset. With --trace, it writes down the records
of its side channels, and each decision: the sensors as a model would get them, the mask, and the trainer's action.
"""

import argparse
import io
import json
import struct

import grpc
import numpy as np
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import UnityToExternalProtoStub
from PIL import Image

KEY, AGENTS, LIFE = "Archer?team=0", 4, 3
RESET = 1

parser = argparse.ArgumentParser()
parser.add_argument("--mlagents-port")
parser.add_argument("--package", default="3.0.0")
parser.add_argument("--trace")
options, _ = parser.parse_known_args()
channels_first = options.package >= "3"


def trace(**entry):
    if options.trace:
        with open(options.trace, "a") as file:
            print(json.dumps(entry), file=file)


def png(planes):
    """Encode [C, H, W] bytes as RGB files end to end."""
    out = io.BytesIO()
    for first in range(0, len(planes), 3):
        rgb = np.zeros((3, *planes.shape[1:]), np.uint8)
        rgb[: len(planes) - first] = planes[first : first + 3]
        Image.fromarray(rgb.transpose(1, 2, 0)).save(out, "png", compress_level=1)
    return out.getvalue()


def add_sensor(info, name, values, properties, encoded=None, mapping=()):
    sensor = info.observations.add(name=name, observation_type=int(name == "Goal"))
    sent = values
    if values.ndim == 3 and not channels_first:
        sent, properties = values.transpose(1, 2, 0), properties[::-1]
    sensor.shape.extend(sent.shape)
    sensor.dimension_properties.extend(properties)
    if encoded is None:
        sensor.float_data.data.extend(sent.ravel().tolist())
    else:
        sensor.compression_type, sensor.compressed_data = 1, png(encoded)
        sensor.compressed_channel_mapping.extend(mapping)
    return values.tolist()


def observe(info, rng):
    camera, grey, grid = (rng.integers(0, 256, shape, np.uint8) for shape in [(3, 8, 10), (2, 6, 5), (5, 5, 6)])
    near = np.zeros((4, 3))
    count = rng.integers(5)
    near[:count] = rng.uniform(0.2, 1, (count, 3))
    spatial = [1, 2, 2]
    sensors = [
        add_sensor(info, "Camera", camera / 255, spatial, camera),
        add_sensor(info, "Depth", grey / 255, spatial, grey.repeat(3, 0), [0, 0, 0, 1, 1, 1]),
        add_sensor(info, "Goal", np.eye(2)[rng.integers(2)], [1]),
        add_sensor(info, "Grid", grid / 255, spatial, grid),
        add_sensor(info, "Heat", rng.integers(0, 256, (2, 5, 7)) / 255, spatial),
        add_sensor(info, "Near", near, [4, 1]),
        add_sensor(info, "VectorSensor_size3", rng.uniform(-5, 5, 3), [1]),
    ]
    forbidden = [False] * 5
    forbidden[rng.integers(3)] = True
    info.action_mask.extend(forbidden)
    return {"sensors": sensors, "forbidden": forbidden}


def trace_side_channels(raw):
    while raw:
        (size,) = struct.unpack_from("<i", raw, 16)
        record, raw = raw[: 20 + size], raw[20 + size :]
        if b"drawn" in record:  # a sampler's seed is each trainer's own choice
            seed = 28 + record[20]
            record = record[:seed] + record[seed + 4 :]
        if b"TrainingEnvironmentInitialized" not in record:  # the stock trainer's telemetry
            trace(record=record.hex())


def new_message():
    message = UnityMessageProto()
    message.header.status = 200
    return message


def connect():
    channel = grpc.insecure_channel(f"localhost:{options.mlagents_port}", [("grpc.enable_http_proxy", 0)])
    exchange = UnityToExternalProtoStub(channel).Exchange
    message = new_message()
    hello = message.unity_output.rl_initialization_output
    hello.communication_version, hello.package_version = "1.5.0", options.package
    hello.capabilities.baseRLCapabilities = True
    answer = exchange(message).unity_input.rl_initialization_input
    able = answer.capabilities
    assert able.concatenatedPngObservations and able.compressedChannelMapping and able.hybridActions
    assert able.variableLengthObservation and able.multiAgentGroups
    trace(record=f"version {answer.communication_version}, {answer.num_areas} areas")
    return exchange


def play():
    exchange = connect()
    reply, described, asked = exchange(new_message()), False, []
    while reply.header.status == 200:
        command = reply.unity_input.rl_input
        trace_side_channels(command.side_channel)
        if command.command == RESET:
            rng, step, asked = np.random.default_rng(1), 0, []
        message = new_message()
        infos = message.unity_output.rl_output.agentInfos[KEY].value
        rewards = [0.0] * AGENTS
        for agent, (seen, action) in enumerate(zip(asked, command.agent_actions[KEY].value, strict=True)):
            (aim,), (bow, arrow) = action.continuous_actions, action.discrete_actions
            assert abs(aim) <= 1 and not seen["forbidden"][bow]
            rewards[agent] = seen["sensors"][2][arrow] - abs(aim - seen["sensors"][6][0] / 5)
            trace(**seen, continuous=[aim], discrete=[bow, arrow])
        if step > 0 and step % LIFE == 0:
            for agent in range(AGENTS):
                observe(infos.add(id=agent, reward=rewards[agent], done=True, max_step_reached=agent % 2), rng)
            rewards = [0.0] * AGENTS
        asked = [observe(infos.add(id=agent, reward=rewards[agent]), rng) for agent in range(AGENTS)]
        if not described:
            brain = message.unity_output.rl_initialization_output.brain_parameters.add(brain_name=KEY, is_training=True)
            brain.action_spec.num_continuous_actions, brain.action_spec.num_discrete_actions = 1, 2
            brain.action_spec.discrete_branch_sizes.extend([3, 2])
        reply, described, step = exchange(message), True, step + 1


play()
