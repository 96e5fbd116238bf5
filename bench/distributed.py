"""Measurements on the RabbitMQ and CouchDB that `scripts/services env` names."""

import base64
import contextlib
import http.client
import json
import os
import statistics
import sys
import time
import urllib.parse
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable, Iterator

import pika
from embedded import Figures
from rig import STARFLOW, Server, Word, document, documents, expect, grow, scratch, wait_for

DRAINED = 30_000
GROWN = 10_000
PERSISTENT = pika.BasicProperties(delivery_mode=2, content_type="application/json")


class Couch:
    """One kept connection."""

    def __init__(self) -> None:
        url = urllib.parse.urlsplit(os.environ["STARFLOW_TEST_COUCHDB_URL"])
        self.connection = http.client.HTTPConnection(url.hostname or "", url.port)
        credentials = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
        self.headers = {"Content-Type": "application/json", "Authorization": f"Basic {credentials}"}

    def call(self, method: str, path: str, body: str = "") -> Any:
        self.connection.request(method, path, body.encode(), self.headers)
        return json.load(self.connection.getresponse())


@contextlib.contextmanager
def database() -> Iterator[str]:
    name = f"bench-{uuid.uuid4().hex}"
    Couch().call("PUT", f"/{name}")
    try:
        yield name
    finally:
        for suffix in "", "-event-source", "-starflow":
            Couch().call("DELETE", f"/{name}{suffix}")


def flags(name: str) -> list[Word]:
    return ["--amqp", os.environ["STARFLOW_TEST_AMQP_URL"], "--couchdb", os.environ["STARFLOW_TEST_COUCHDB_URL"],
            "--database", name]


def connect() -> Any:
    return pika.BlockingConnection(pika.URLParameters(os.environ["STARFLOW_TEST_AMQP_URL"]))


@contextlib.contextmanager
def observer() -> Iterator[Any]:
    """A channel, with the queue `bench.announced` bound to the announcements."""
    with connect() as connection:
        channel = connection.channel()
        channel.exchange_declare("documents", "topic", durable=True)
        for queue, binding in ("documents.ingest", "documents.ingest.#"), ("bench.announced", "documents.new.#"):
            channel.queue_declare(queue, durable=True)
            channel.queue_bind(queue, "documents", binding)
        try:
            yield channel
        finally:
            channel.queue_delete("bench.announced")


def bare_bulk_docs() -> float:
    lines = list(documents(DRAINED))
    bodies = ['{"docs":[' + ",".join(lines[first:first + 500]) + "]}" for first in range(0, DRAINED, 500)]
    with database() as name:
        def send(share: list[str]) -> int:
            couch = Couch()
            return sum("ok" in row for body in share for row in couch.call("POST", f"/{name}/_bulk_docs", body))
        start = time.monotonic()
        with ThreadPoolExecutor(2) as pool:
            expect("documents stored", sum(pool.map(send, [bodies[0::2], bodies[1::2]])), DRAINED)
        return DRAINED / (time.monotonic() - start)


def drain(program: Path = STARFLOW) -> Figures:
    baseline = bare_bulk_docs()
    with observer() as channel, database() as name, scratch() as folder:
        def waiting(queue: str) -> int:
            return int(channel.queue_declare(queue, passive=True).method.message_count)
        for line in documents(DRAINED):
            channel.basic_publish("documents", "documents.ingest.note", line, PERSISTENT)
        wait_for(lambda: waiting("documents.ingest") == DRAINED)
        with Server(folder, *flags(name), program=program):
            start = time.monotonic()
            # Each look is work for the broker.
            wait_for(lambda: waiting("bench.announced") >= DRAINED, pause=0.2)
            seconds = time.monotonic() - start
        rows = Couch().call("GET", f"/{name}/_all_docs")["rows"]
        expect("documents stored", sum(not row["id"].startswith("_design/") for row in rows), DRAINED)
        expect("left unacknowledged", waiting("documents.ingest"), 0)
        return {"starflow": DRAINED / seconds, "baseline": baseline}


def recursion() -> Figures:
    before = bare_bulk_docs()
    with database() as name, scratch() as folder:
        seconds = grow(folder, GROWN, "c++", *flags(name)).seconds
    # `run` leaves these for a server, and they would weigh on the next measurement.
    with connect() as connection:
        for queue in "starflow.announcements", "documents.targets":
            connection.channel().queue_delete(queue)
    # The run is long enough for the machine's speed to drift.
    return {"starflow": GROWN / seconds, "baseline": statistics.harmonic_mean([before, bare_bulk_docs()])}


def waiting_steps(count: int) -> float:
    """Steps a second, on so many servers."""
    steps = 100 * count
    with database() as name, scratch() as folder, contextlib.ExitStack() as stack:
        (folder / "slow.py").write_text("import time\nfrom starflow_actor import run\nrun(lambda _: time.sleep(0.1))\n")
        (folder / "slow.toml").write_text(
            f'[actors.slow]\ncommand = ["{sys.executable}", "slow.py"]\non = ["new.note"]\n')
        servers = []
        for number in range(count):
            (folder / str(number)).mkdir()
            servers.append(stack.enter_context(Server(folder / str(number), "--config", folder / "slow.toml",
                                                      *flags(name))))

        def done() -> int:
            return sum(actor["done"] for server in servers for actor in server.get("/actors")["actors"])
        start = time.monotonic()
        expect("accepted", servers[0].post("/documents/bulk", "\n".join(documents(steps)))["succeeded"], steps)
        time.sleep(9)
        wait_for(lambda: done() >= steps, pause=0.1)
        seconds = time.monotonic() - start
    return steps / seconds


def servers() -> Figures:
    return {"baseline": waiting_steps(1), "starflow": waiting_steps(4)}


def latency(program: Path = STARFLOW) -> Figures:
    with observer() as channel, database() as name, database() as bare, scratch() as folder:
        couch = Couch()
        announcements = channel.consume("bench.announced", auto_ack=True, inactivity_timeout=30)

        def through(exchange: str, key: str) -> Callable[[str], None]:
            def send(body: str) -> None:
                channel.basic_publish(exchange, key, body, PERSISTENT)
                expect("announcements", next(announcements)[2] is not None, 1)
            return send

        ways: dict[str, Callable[[str], object]] = {
            "starflow": through("documents", "documents.ingest.note"), "hop": through("", "bench.announced"),
            "write": lambda body: couch.call("POST", f"/{bare}", body)}
        times: dict[str, list[float]] = {way: [] for way in ways}
        with Server(folder, *flags(name), program=program):
            time.sleep(2)
            for _ in range(150):
                for way, send in ways.items():
                    time.sleep(0.01)
                    start = time.monotonic()
                    send(document(uuid.uuid4().hex))
                    times[way].append(1000 * (time.monotonic() - start))
        channel.cancel()
        median = {way: statistics.median(values) for way, values in times.items()}
        return {"starflow": median["starflow"], "baseline": median["write"] + 2 * median["hop"]}
