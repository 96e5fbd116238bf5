"""What many actors cost while they wait for a service."""

import json
import socket
import time

from embedded import Figures
from rig import Server, expect, scratch

ACTORS = 50
LOOKUPS = 1000


def lookups() -> Figures:
    """The service takes each request and never answers."""
    with scratch() as folder, socket.create_server(("127.0.0.1", 0), backlog=LOOKUPS) as service:
        (folder / "slow.toml").write_text(f'base_url = "http://127.0.0.1:{service.getsockname()[1]}"\n'
                                          'takes = ["domain"]\nget = "/{value}"\nfields.score = "score"\n')
        (folder / "config.toml").write_text("".join(
            f'[actors.slow-{number}]\nrecipe = "slow.toml"\nconcurrency = {LOOKUPS // ACTORS}\n'
            'options.allow_private = true\n' for number in range(ACTORS)))
        with Server(folder, "--config", folder / "config.toml") as server:
            domains = [{"dtype": "domain", "record": f"n{number}.example.org"} for number in range(LOOKUPS // ACTORS)]
            expect("accepted", server.post("/documents/bulk", json.dumps(domains))["succeeded"], len(domains))
            service.settimeout(60)
            held = [service.accept()[0] for _ in range(LOOKUPS)]
            before = server.cpu_seconds()
            time.sleep(5)
            figures = {"threads": server.status("Threads"), "peak MiB": server.status("VmHWM") / 1024,
                       "% of a core": 100 * (server.cpu_seconds() - before) / 5}
            for connection in held:
                connection.close()
            return figures
