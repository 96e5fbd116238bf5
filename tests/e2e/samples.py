"""Documents, actors and readings that several test files share."""

import json
import os
import socket
from pathlib import Path

from harness import PATIENCE, eventually

MIB = 1 << 20


def note(identifier, dtype="note", **fields):
    return {"_id": identifier, "dtype": dtype, **fields}


def with_lineage(document, **lineage):
    return {**document, "extensions": {"star_server": lineage}}


def of_type(stored, dtype):
    return {identifier: document for identifier, document in stored.items() if document["dtype"] == dtype}


def edges(stored):
    return {(d["source"], d["predicate"], d["target"]) for d in of_type(stored, "relation").values()}


def stops(site):
    """(actor, input, reason) of each `stopped` event."""
    return sorted((e["actorName"], e["sourceId"], e["details"]) for e in site.json("events", "--type", "stopped"))


def inputs_of(site, actor):
    """The id of each input that an actor was called with."""
    return sorted(call["input"]["_id"] for call in site.calls(actor))


def wait_for_calls(site, actor, count=1):
    eventually(lambda: len(site.calls(actor)) >= count, f"{count} calls of {actor}")


def add_endless_actor(site):
    """Makes `name` documents for ever: from x, a.x."""
    site.actor("prefixer", """
        name = "a." + input.get("name", "x")
        emit({"_id": name, "dtype": "name", "name": name})
    """, on=["new.name"], repeatable=True)


def add_walker(site, graph, **settings):
    """Walks a graph of `node` documents from a node, or from a target that names one. The graph is read from
    graph.json at each step. A step on the node N waits while the file hold-N exists, and fails if fail-N does."""
    site.write("graph.json", json.dumps(graph))
    site.actor("walker", """
        name = input.get("name") or input["target"]
        while os.path.exists("hold-" + name):
            time.sleep(0.01)
        if os.path.exists("fail-" + name):
            return {"error": "cannot read " + name, "retry": False}
        for child in json.load(open("graph.json")).get(name, []):
            child = {"name": child} if isinstance(child, str) else child
            emit({"dtype": "node", **child}, key=child["name"])
    """, **{"on": ["new.node"], "repeatable": True, "concurrency": 3, **settings})


def node_id(name):
    return f"node:default:{name}"


def node(name):
    return note(node_id(name), "node", name=name)


def node_names(documents):
    return sorted(document["name"] for document in documents if document["dtype"] == "node")


def walked(site):
    """The name of each node that the walker was called with."""
    return node_names(call["input"] for call in site.calls("walker"))


def release(site, name):
    (site.folder / f"hold-{name}").unlink()


def connect(server, sent=b"", receive_buffer=None):
    connection = socket.socket()
    connection.settimeout(PATIENCE)
    if receive_buffer:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
    connection.connect(("127.0.0.1", server.port))
    connection.sendall(sent)
    return connection


def post_head(length):
    return b"POST /documents/bulk HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % length


def stalls(server):
    """Once there are any. /ready must be 200 meanwhile."""
    return eventually(lambda: server.get("/ready")["stalls"], "a stall")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def peak_memory(process):
    """In bytes, so far. 0 once it has exited."""
    for line in Path(f"/proc/{process.popen.pid}/status").read_text().splitlines():
        if line.startswith("VmHWM:"):
            return int(line.split()[1]) * 1024
    return 0


def peak_memory_to_the_end(process):
    """Sampled from /proc, since a child's rusage starts at the size of the Python that forked it."""
    peaks = []

    def has_exited():
        peaks.append(peak_memory(process))
        return os.waitid(os.P_PID, process.popen.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    eventually(has_exited, "its end", 5 * PATIENCE)
    return max(peaks)


def add_graph(site, graph, *roots):
    """Walks the graph from these nodes, one after another."""
    add_walker(site, graph)
    for root in roots:
        site.run([node(root)])


def nodes_of(site):
    return node_names(site.export().values())


def links_of(site):
    """Each relation between nodes, as a>b."""
    return sorted(f"{source}>{target}".replace(node_id(""), "") for source, _, target in edges(site.export()))


def contents(site):
    """All that is stored, without revisions."""
    return {identifier: {**document, "_rev": None} for identifier, document in site.export().items()}


def relation(source, predicate, target, **fields):
    return {"dtype": "relation", "source": source, "predicate": predicate, "target": target, **fields}
