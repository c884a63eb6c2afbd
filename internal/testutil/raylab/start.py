"""ray start, without the parts that ask cloud metadata addresses, or find their own address by way of a public one."""

import sys

from ray._private import node, ray_constants, services
from ray._private.accelerators import tpu
from ray.scripts import scripts

address, arguments = sys.argv[1], sys.argv[2:]
for owner, name, answer in [
    (node.Node, "start_api_server", None),  # which asks whatever the settings say
    (tpu, "_get_tpu_metadata", None),
    (services, "node_ip_address_from_perspective", address),
]:
    assert hasattr(owner, name), "Ray has changed: read its start-up code before you run it"
    setattr(owner, name, lambda *_, answer=answer, **__: answer)
# The lab switches clusters off, so that no other process looks for its outward address.
ray_constants.ENABLE_RAY_CLUSTER = True
scripts.start([f"--node-ip-address={address}", *arguments])
