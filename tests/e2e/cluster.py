"""Three RabbitMQ nodes on loopback, whose default queue type is quorum."""

import os
import socket
import subprocess
from pathlib import Path

from harness import PATIENCE, eventually

SERVER = os.environ.get("STARFLOW_CLUSTER_SERVER", "")
NODES = range(3)


def reserve_port():
    """Bound but not listening, so that it stays free while its node is down."""
    reserved = socket.socket()
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reserved.bind(("127.0.0.1", 0))
    return reserved


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Cluster:
    def __init__(self, folder):
        self.folder, self.programs, self.password = folder, Path(SERVER).parent, os.urandom(8).hex()
        self.reserved = [reserve_port() for _ in range(7)]
        *self.ports, mapper_port = [each.getsockname()[1] for each in self.reserved]
        self.env = dict(
            os.environ, HOME=str(folder), PATH=f"{self.programs}:{os.environ['PATH']}", ERL_EPMD_ADDRESS="127.0.0.1",
            ERL_EPMD_PORT=str(mapper_port), RUNNING_UNDER_SYSTEMD="true",
            ERL_FLAGS="+sbwt none -start_epmd false -kernel inet_dist_use_interface {127,0,0,1}")
        (folder / ".erlang.cookie").write_text(self.password)
        (folder / ".erlang.cookie").chmod(0o400)
        (folder / "plugins").write_text("[].")
        self.mapper = subprocess.Popen(["epmd"], env=self.env)
        self.nodes = {}

    def url(self, node):
        return f"amqp://starflow:{self.password}@127.0.0.1:{self.ports[node]}"

    def start(self):
        """Those that are down."""
        for node in set(NODES) - set(self.nodes):
            config = self.folder / f"{node}.conf"
            config.write_text("\n".join([
                f"listeners.tcp.default = 127.0.0.1:{self.ports[node]}", "default_queue_type = quorum",
                "default_user = starflow", f"default_pass = {self.password}",
                "cluster_formation.peer_discovery_backend = classic_config",
                *(f"cluster_formation.classic_config.nodes.{n + 1} = node{n}@localhost" for n in NODES), ""]))
            with open(self.folder / f"{node}.log", "ab") as log:
                self.nodes[node] = subprocess.Popen([SERVER], stdout=log, stderr=log, cwd=self.folder, env=dict(
                    self.env, RABBITMQ_NODENAME=f"node{node}@localhost", RABBITMQ_CONFIG_FILE=str(config),
                    RABBITMQ_DIST_PORT=str(self.ports[3 + node]), RABBITMQ_MNESIA_BASE=str(self.folder / "data"),
                    RABBITMQ_LOG_BASE=str(self.folder), RABBITMQ_ENABLED_PLUGINS_FILE=str(self.folder / "plugins")))
        eventually(lambda: all(map(is_listening, self.ports[:3])), "the nodes", 3 * PATIENCE)
        subprocess.run([self.programs / "rabbitmqctl", "-n", "node0@localhost", "await_online_nodes", "3"],
                       env=self.env, check=True, capture_output=True)

    def kill(self, node):
        process = self.nodes.pop(node)
        process.kill()
        process.wait()

    def close(self):
        for node in list(self.nodes):
            self.kill(node)
        self.mapper.kill()
        self.mapper.wait()
        for reserved in self.reserved:
            reserved.close()
