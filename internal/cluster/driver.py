"""The run's job on a Ray cluster: it has Ray place the workers, and tells the learner what becomes of them.

It reads two lines of JSON, the job and then the workers' post, and writes a notice on each line.
"""

from __future__ import annotations

import collections
import json
import os
import platform
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from typing import Any

REFUSED = 2  # the exit status of a worker that would only be refused again
LOOK_EVERY = 0.5


class Worker:
    """An actor that runs one of Surefoot's worker processes, which ends when its standard input closes."""

    def __init__(self, job: dict[str, Any]) -> None:
        self.job = job

    def program(self) -> str | None:
        """The learner's own, unless this node is of another kind."""
        machine = platform.machine().lower()
        processor = {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)
        if f"{platform.system().lower()}/{processor}" != self.job["platform"]:
            return shutil.which(
                "surefoot", path=os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
            )
        path = os.path.abspath(str(self.job["program"]))
        os.chmod(path, 0o755)
        return path

    def run(self, post: dict[str, Any]) -> dict[str, Any]:
        import ray

        node = f"{socket.gethostname()} ({ray.util.get_node_ip_address()})"
        program = self.program()
        if program is None:
            ended = f"It is not {self.job['platform']}, as the learner is, and has no Surefoot. Install it there."
            return {"node": node, "ended": ended, "status": REFUSED}
        post = {**post, "node": node, "python": sys.executable, "carried": os.getcwd()}
        home = self.job["home"] if os.path.isdir(self.job["home"]) else "."
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [program, "worker"], cwd=home, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT
        ) as child:
            assert child.stdin and child.stdout
            child.stdin.write(json.dumps(post).encode() + b"\n")
            child.stdin.flush()
            # A crash says why at the start of its output, and a refusal at the end.
            first = [line for _, line in zip(range(20), child.stdout)]
            output = b"".join([*first, *collections.deque(child.stdout, 20)]).decode(errors="replace")
            status = child.wait()
        how = f"was killed by {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"
        return {"node": node, "ended": f"Its process {how}.\n{output}".strip(), "status": status}


class Driver:
    def __init__(self) -> None:
        self.notices = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)  # Ray prints, too
        self.job = json.loads(sys.stdin.readline())

    def say(self, **notice: Any) -> None:
        print(json.dumps(notice), file=self.notices, flush=True)

    def refuse(self, *lines: str) -> Any:
        self.say(failure="\n".join(lines))
        os._exit(REFUSED)

    def join(self) -> str:
        """Connect to a cluster that is running, and give the address of its head."""
        address = self.job["cluster"] if self.job["cluster"] != "ray" else os.environ.get("RAY_ADDRESS") or "auto"
        advice = "Start one with ray start --head, or name one: RAY_ADDRESS=HOST:PORT, or --set cluster=ray://HOST:PORT"
        if address == "local":
            self.refuse("RAY_ADDRESS=local asks for a new cluster, and Surefoot only joins one that is running", advice)
        try:
            import ray
            from ray._private.services import canonicalize_bootstrap_address
        except ImportError as error:
            self.refuse(
                f"cluster=ray needs Ray, and {sys.executable} cannot import it: {error}",
                "Install it: pip install 'surefoot[ray]', or name another interpreter: --python PATH",
            )
        try:  # Ray itself would try for minutes
            head = address.partition("://")[2] or canonicalize_bootstrap_address(address)
            host, _, port = str(head).rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
        except (OSError, ValueError) as error:
            where = "on this machine" if address == "auto" else f"at {address}: {error}"
            self.refuse(f"there is no Ray cluster {where}", advice)
        try:
            ray.init(
                address, runtime_env={"working_dir": self.job["archive"]}, log_to_driver=False, logging_level="ERROR"
            )
        except Exception as error:
            self.refuse(f"cannot join the Ray cluster at {head}", str(error))
        return str(head)

    def room(self, count: int, placed: int) -> dict[str, Any]:
        """How many workers are placed or soon will be, and a phrase about what the cluster has."""
        import ray

        sizes = [node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]]
        free, each = ray.available_resources().get("CPU", 0), self.job["cpus"]
        fit = min(sum(int(size / each + 1e-6) for size in sizes), placed + int(free / each + 1e-6)) if each else count
        nodes = f"its {len(sizes)} nodes have {sum(sizes):g}" if len(sizes) != 1 else f"its one node has {sizes[0]:g}"
        return {
            "room": min(count, fit),
            "resources": f"{nodes}, of which {min(sum(sizes), free + placed * each):g} are free for this run",
        }

    def keep(self, post: dict[str, Any], count: int) -> None:
        """Keep a worker's process running in each actor. Ray restarts the actors themselves."""
        import ray

        room = self.room(count, 0)
        self.say(**room)
        kind = ray.remote(num_cpus=self.job["cpus"], max_restarts=-1, scheduling_strategy="SPREAD")(Worker)
        actors = [kind.remote(self.job) for _ in range(count)]
        due, calls, nodes = dict.fromkeys(range(count), 0.0), {}, self.living()
        while True:
            for slot in [slot for slot, when in due.items() if when <= time.monotonic()]:
                calls[actors[slot].run.remote({**post, "slot": slot})] = slot
                del due[slot]
            if not calls:
                time.sleep(LOOK_EVERY)
            for call in ray.wait(list(calls), timeout=LOOK_EVERY)[0]:
                slot = calls.pop(call)
                try:
                    end = ray.get(call)
                except ray.exceptions.RayError as error:
                    end = {"ended": f"Ray says: {str(error)[:2000]}", "status": 1}
                due[slot] = time.monotonic() + (10 if end.pop("status") == REFUSED else 1)
                self.say(slot=slot, **end)
            before, nodes = nodes, self.living()
            if nodes != before:
                self.say(**self.room(count, room["room"]))

    def living(self) -> set[str]:
        import ray

        return {node["NodeID"] for node in ray.nodes() if node["Alive"]}


def leave_with_the_learner(posts: list[str], posted: threading.Event) -> None:
    posts.append(sys.stdin.readline())
    posted.set()
    sys.stdin.read()
    os._exit(0)  # Ray ends the actors of a job that is gone


def main() -> None:
    driver, posted = Driver(), threading.Event()
    posts: list[str] = []
    threading.Thread(target=leave_with_the_learner, args=(posts, posted), daemon=True).start()
    driver.say(head=driver.join())
    posted.wait()
    driver.keep(**json.loads(posts[0]))


if __name__ == "__main__":
    main()
