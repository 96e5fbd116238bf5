"""Questions to a store of 100,000 documents, and to one of 1,000,000."""

import json
import random
import statistics
import time
from pathlib import Path
from typing import Any, Callable, Iterator
from urllib.parse import quote

from embedded import Figures
from rig import STARFLOW, Server, expect, finish, scratch

FANOUT = 10
MATCHES = 1000


def address(number: int) -> str:
    return f"10.{number >> 16}.{number >> 8 & 255}.{number & 255}"


def graph(count: int) -> Iterator[dict[str, Any]]:
    """A third are hosts, in a tree. The rest are relations: each host's from its parent, and one to the hub."""
    hosts = count // 3
    generator = random.Random(count)
    words = [f"word{number}" for number in range(5000)]
    yield {"_id": "hub", "dtype": "note"}
    for number in range(hosts):
        # Spread through the store, so that a search for one group finds 1,000 that lie far apart.
        group, parent = number % (hosts // MATCHES), f"h{(number - 1) // FANOUT}"
        host = {"_id": f"h{number}", "dtype": "host", "ip": address(number), "rank": group, "dateAdded": 1767225600,
                "hostname": f"h{number}.zone{group}.example.org", "note": " ".join(generator.choices(words, k=12)),
                "label": f"common group{group}x"}
        yield host | ({"extensions": {"star_server": {"parent_id": parent}}} if number else {})
        yield {"dtype": "relation", "source": f"h{number}", "target": "hub", "predicate": "uses"}
        if number:
            yield {"dtype": "relation", "source": parent, "target": f"h{number}", "predicate": "hosts"}


def paths(count: int) -> dict[str, Callable[[int], str]]:
    hosts = count // 3

    def search(query: str) -> Callable[[int], str]:
        return lambda turn: "/documents?q=" + quote(query.format(turn % 30, block=4 * (turn % 30)))
    return {
        "word": search("group{}x"), "word and dtype": search("dtype:host common group{}x"),
        "subdomains": search("*.zone{}.example.org"), "range": search("dtype:host rank:[{0} TO {0}]"),
        "range and word": search("common rank:[{0} TO {0}]"), "network": search("ip:10.0.{block}.0/23"),
        "word and date": search("group{}x last_seen:>2026-01-01"),
        "related": lambda turn: f"/document/h{turn * 7919 % (hosts // FANOUT)}/related",
        "hub": lambda turn: "/document/hub/related",
        "why": lambda turn: f"/document/h{hosts - 1 - turn * 97}/why"}


def milliseconds(server: Server, path: str) -> float:
    start = time.monotonic()
    answer = server.read(path)
    taken = 1000 * (time.monotonic() - start)
    expect(f"an answer to {path} that has anything", int(len(answer) > 500), 1)
    return taken


def measure(folder: Path, count: int) -> Figures:
    with (folder / "input.jsonl").open("w") as file:
        file.writelines(json.dumps(document) + "\n" for document in graph(count))
    data = folder / "data"
    stored = json.loads(finish(STARFLOW, "run", folder / "input.jsonl", "--data", data, "--json").output)["stored"]
    fill = finish(STARFLOW, "search", "*", "--count", "--data", data)
    expect("documents indexed", int(fill.output), stored)
    figures = {"indexed/s": stored / fill.seconds, "peak MiB": fill.peak_mib,
               "index bytes": sum(file.stat().st_size for file in data.glob("index.db*")) / stored}
    with Server(folder) as server:
        for name, path in paths(count).items():
            figures[f"{name} ms"] = statistics.median(milliseconds(server, path(turn)) for turn in range(200))
    return figures


def questions() -> Figures:
    """The kind of question that slows the most from 100,000 to 1,000,000, and then all kinds at 1,000,000."""
    with scratch() as folder:
        small = measure(folder, 100_000)
    with scratch() as folder:
        large = measure(folder, 1_000_000)
    growth = {name: large[name] / small[name] for name in large if name.endswith(" ms")}
    worst = max(growth, key=lambda name: growth[name])
    return {"starflow": large[worst], "baseline": small[worst]} | large
