"""Play a build with ML-Agents' own trainer side, and print what its first agent sees in its first life.

The arguments are the build, and then the build's own.
"""

import json
import sys

import grpc._server
import numpy as np
from mlagents_envs.base_env import ActionTuple
from mlagents_envs.environment import UnityEnvironment
from mlagents_envs.side_channel.engine_configuration_channel import EngineConfig, EngineConfigurationChannel
from mlagents_envs.side_channel.environment_parameters_channel import EnvironmentParametersChannel

# The stock server would listen on every interface, and on a fixed port.
ports, add_port = [], grpc._server._Server.add_insecure_port
grpc._server._Server.add_insecure_port = lambda self, _: ports.append(add_port(self, "127.0.0.1:0"))


class Game(UnityEnvironment):
    def _executable_args(self):
        (self._port,) = ports
        return super()._executable_args()


engine, parameters = EngineConfigurationChannel(), EnvironmentParametersChannel()
engine.set_configuration(EngineConfig(320, 200, 2, 7.5, 30, 50))
parameters.set_float_parameter("mass", 2.5)
parameters.set_uniform_sampler_parameters("drawn_wind", -1, 3, 0)
parameters.set_gaussian_sampler_parameters("drawn_size", 1, 0.25, 0)
parameters.set_multirangeuniform_sampler_parameters("drawn_gap", [(0, 1), (4, 7)], 0)

game = Game(sys.argv[1], base_port=0, num_areas=3, additional_args=sys.argv[2:], side_channels=[engine, parameters])
game.reset()
(key,) = game.behavior_specs
life = []
for _ in range(3):
    asked, _ = game.get_steps(key)
    life.append(
        {
            "sensors": [sensor[0].ravel().tolist() for sensor in asked.obs],
            "forbidden": np.concatenate([branch[0] for branch in asked.action_mask]).tolist(),
        }
    )
    choices = np.stack([branch.argmin(1) for branch in asked.action_mask], 1)
    game.set_actions(key, ActionTuple(np.zeros((len(asked), 1)), choices))
    game.step()
game.close()
print(json.dumps(life))
