"""Tests that stop or reconfigure a service, on a private RabbitMQ and CouchDB."""

import asyncio
import contextlib
import json
import os
import re
import signal
import socket
import ssl
import subprocess
import threading
import urllib.parse

import pytest
from conftest import skip_or_fail
from harness import ROOT, eventually
from outsider import Outsider, dead_letters, notes, stored
from services import DistributedSite, couch

pytestmark = [pytest.mark.services, pytest.mark.large, pytest.mark.xdist_group("outages")]

MAX_MESSAGE_BYTES = 50_000
TOO_LARGE = "x" * MAX_MESSAGE_BYTES


class PrivateServices:
    def __init__(self, folder):
        self.folder = folder
        self.certificate, self.key = folder / "certificate.pem", folder / "key.pem"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost",
                        "-addext", "subjectAltName=DNS:localhost", "-keyout", self.key, "-out", self.certificate],
                       check=True, capture_output=True)
        # Bound for as long as the module runs, but not listening, so that only the broker can take the port.
        self.reserved = socket.socket()
        self.reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reserved.bind(("127.0.0.1", 0))
        self.tls_port = self.reserved.getsockname()[1]
        (folder / "rabbitmq").mkdir()
        (folder / "rabbitmq" / "advanced.config").write_text("[{rabbit, [{channel_tick_interval, 250}]}].")
        self.env = dict(os.environ, STARFLOW_SERVICES_DIR=str(folder), STARFLOW_RABBITMQ_CONF="\n".join([
            "consumer_timeout = 3000", f"max_message_size = {MAX_MESSAGE_BYTES}",
            f"listeners.ssl.default = 127.0.0.1:{self.tls_port}", "ssl_options.verify = verify_none",
            "ssl_options.fail_if_no_peer_cert = false", f"ssl_options.cacertfile = {self.certificate}",
            f"ssl_options.certfile = {self.certificate}", f"ssl_options.keyfile = {self.key}"]))

    def __call__(self, *arguments):
        done = subprocess.run([ROOT / "scripts" / "services", *arguments], env=self.env, capture_output=True, text=True)
        if arguments == ("start",) and done.returncode in (3, 4):
            skip_or_fail(done.stderr)
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    made = PrivateServices(tmp_path_factory.mktemp("services"))
    try:
        made("start")
        yield made
    finally:
        made("kill")
        made.reserved.close()


@pytest.fixture
def site(services, tmp_path):
    services("start")
    made = DistributedSite(tmp_path, *re.findall(r"_URL=(\S+)", services("env")))
    yield made
    services("start")
    made.close()


@pytest.fixture
def outsider(site):
    made = Outsider(site)
    yield made
    made.disconnect()


def await_readiness(server, status):
    eventually(lambda: server.request("GET", "/ready").status == status, f"/ready to be {status}")
    assert server.request("GET", "/health").status == 200


def test_a_server_and_a_worker_stop_although_the_broker_hangs(services, site, outsider):
    site.actor("remote", 'wait_for_file("go"); emit({"dtype": "answer"})', on=["new.note"], enabled=False)
    server, worker = site.serve(), outsider.worker("remote")
    outsider.ingest(*notes(1))
    eventually(lambda: site.calls("remote"))
    broker = int((services.folder / "rabbitmq" / "server.pid").read_text().split()[0])
    os.kill(broker, signal.SIGSTOP)
    try:
        site.write("go", "")
        server.popen.terminate()
        assert (worker.stop(), server.wait()) == (0, 0)
        assert "a back end does not answer" in worker.log
    finally:
        os.kill(broker, signal.SIGCONT)


def test_outages_under_load_lose_nothing_and_use_up_no_attempts(services, site, outsider):
    site.config["retry"]["attempts"] = 1
    for name in ("local", "remote"):
        site.actor(name, f"""
            if input["n"] % 20 == 19:
                wait_for_file(input["_id"].split("-")[0])
            emit({{"dtype": "{name}", "of": input["_id"]}})""", on=["new.note"], enabled=name == "local", timeout=600)
    server, worker = site.serve(), outsider.worker("remote")
    outsider.listen("test.new", "documents.new.note")
    before, during = notes(100, "before"), notes(100, "during")

    outsider.ingest(*before)
    eventually(lambda: site.calls("local") and site.calls("remote"))
    await_readiness(server, 200)
    services("kill", "couchdb")
    site.write("before", "")
    outsider.ingest(*during)
    await_readiness(server, 503)
    assert server.request("POST", "/new/document/other", {}).status == 503
    services("start", "couchdb")
    await_readiness(server, 200)

    eventually(lambda: any(call["input"]["_id"].startswith("during") for call in site.calls("remote")))
    outsider.channel.queue_delete("documents.targets")
    outsider.disconnect()
    services("stop", "rabbitmq")
    site.write("during", "")
    await_readiness(server, 503)
    services("start", "rabbitmq")
    await_readiness(server, 200)
    outsider.await_consumers("documents.targets")

    ids = sorted(document["_id"] for document in before + during)
    for dtype in ("local", "remote"):
        eventually(lambda: sorted(d["of"] for d in server.list("/documents", dtype=dtype)) == ids, dtype)
    eventually(lambda: sorted({heard.json["_id"] for heard in outsider.heard("test.new")}) == ids)
    eventually(lambda: {trace["state"] for trace in server.list("/traces")} == {"complete"})
    assert server.list("/dead-letters") == []
    assert (server.stop(), worker.stop()) == (0, 0)


def test_a_step_that_outlasts_the_consumer_timeout_has_one_result(site, outsider):
    for name in ("local", "remote"):
        site.actor(name, f"""
            wait_for_file("go")
            emit({{"dtype": "{name}", "n": input["n"], "time": time.time()}})""",
                   on=["new.note"], enabled=name == "local", concurrency=2, timeout=600)
    server, worker = site.serve(), outsider.worker("remote")
    slow, next_one = notes(2)
    outsider.ingest(slow)
    server.wait_for_log("the queue starflow.steps.local is in use again")
    worker.wait_for_log("the queue actors.remote.documents.note is in use again")
    site.write("go", "")
    outsider.ingest(next_one)

    for name in ("local", "remote"):
        eventually(lambda: {d["n"] for d in server.list("/documents", dtype=name)} == {0, 1})
    assert server.ended("note-0")["state"] == "complete"
    assert len(site.calls("remote")) == 2
    for name in ("local", "remote"):
        assert len(server.list("/documents", dtype=name)) == 2
    assert server.list("/dead-letters") == []


def test_work_waits_while_the_broker_blocks_publishers(services, site, outsider):
    site.config["retry"]["attempts"] = 1
    site.actor("slow", 'wait_for_file("go")\nemit({"_id": "result", "dtype": "thing"})', on=["new.note"], timeout=600)
    server = site.serve()
    outsider.listen("test.new", "documents.new.thing")
    outsider.ingest(*notes(1))
    eventually(lambda: site.calls("slow"))
    outsider.disconnect()
    services("rabbitmqctl", "set_vm_memory_high_watermark", "0.000001")
    try:
        site.write("go", "")
        await_readiness(server, 503)
    finally:
        services("rabbitmqctl", "set_vm_memory_high_watermark", "0.6")
    await_readiness(server, 200)
    assert outsider.heard("test.new", 1)[0].json["_id"] == "result"
    assert server.ended("note-0")["state"] == "complete"


def test_what_the_broker_will_never_take_is_a_dead_letter_and_holds_up_nothing(site, outsider):
    site.actor("maker", f'emit({{"_id": "large", "dtype": "thing", "text": "x" * {MAX_MESSAGE_BYTES}}})')
    server = site.serve()
    queue = outsider.act_as("scout")
    outsider.listen("test.new", "documents.new.note")
    target = {"dtype": "target", "actor": "scout", "target": "a.test"}
    server.post("/documents/bulk", [
        {"_id": "wide", "dtype": "note", "text": TOO_LARGE}, *notes(1), dict(target, _id="made", actor="maker"),
        dict(target, _id="heavy", options=[{"text": TOO_LARGE}]), dict(target, _id="light")])

    assert [server.ended(name)["state"] for name in ("made", "heavy", "light")] == ["complete", "failed", "complete"]
    letters = dead_letters(server, 4)
    assert sorted(letter["routing_key"] for letter in letters) == [
        "actors.scout.new.target", "documents.new.note", "documents.new.target", "documents.new.thing"]
    assert all("max_message_size" in letter["message"] for letter in letters)
    assert stored(server, "wide")["text"] == stored(server, "large")["text"] == TOO_LARGE
    assert {heard.json["_id"] for heard in outsider.heard("test.new", 1)} == {"note-0"}
    assert {heard.json["_id"] for heard in outsider.heard(queue, 1)} == {"light"}


def test_a_worker_makes_dead_letters_of_what_the_broker_will_never_take(site, outsider):
    site.actor("scout", 'emit({"_id": input["target"], "dtype": "thing", "text": "x" * input["size"]})', enabled=False)
    server = site.serve()
    outsider.worker("scout")
    # The quotes double in size inside a dead letter.
    outsider.publish("actors.scout.new.target", {"target": "large", "size": MAX_MESSAGE_BYTES},
                     b'"' * (MAX_MESSAGE_BYTES - 1), {"target": "small", "size": 1})
    letters = {letter["reason"]: letter for letter in dead_letters(server, 2)}
    assert json.loads(letters["failed"]["body"])["target"] == "large"
    assert "max_message_size" in letters["failed"]["message"]
    assert letters["invalid"]["cut"]
    assert stored(server, "small")


def test_work_that_an_outage_holds_up_is_a_stall(services, site, outsider):
    site.config["stall_after"] = 1
    server = site.serve()
    services("kill", "couchdb")
    outsider.ingest(*notes(1))

    def of_ingest():
        return [each for each in server.request("GET", "/ready").json["stalls"] if each["what"] == "documents.ingest"]
    assert "CouchDB" in eventually(of_ingest)[0]["why"]
    await_readiness(server, 503)
    services("start", "couchdb")
    eventually(lambda: server.request("GET", "/ready").json == {"status": "ok", "stalls": []})
    assert server.document("note-0")


def test_a_couchdb_that_takes_only_small_requests(site):
    setting = "/_node/_local/_config/chttpd/max_http_request_size"
    site.actor("spray", 'for i in range(300): emit({"dtype": "drop", "text": os.urandom(200).hex()}, key=str(i))',
               on=["new.seed"])
    site.actor("reader", on=["new.drop"])
    server = site.serve()
    couch("PUT", setting, "8000", url=site.couchdb_url)
    try:
        batch = [dict(each, text=os.urandom(200).hex()) for each in notes(300)]
        huge = {"_id": "huge", "dtype": "note", "text": os.urandom(600_000).hex()}
        answer = server.post("/documents/bulk", [*batch, huge, {"_id": "seed", "dtype": "seed"}])
        assert (answer["succeeded"], answer["failed"]) == (301, 1)
        assert server.ended("seed")["counts"]["done"] == 301
        assert len(server.list("/documents")) == 901
        (letter,) = dead_letters(server, 1)
        assert "too_large" in letter["message"]
        assert json.loads(server.get(f"/dead-letters/{letter['id']}")["body"]) == huge
    finally:
        couch("DELETE", setting, url=site.couchdb_url)
    server.post(f"/dead-letters/{letter['id']}/replay")
    assert server.document("huge")


def test_a_password_that_has_become_wrong_is_named_and_seldom_tried(services, site):
    admin = "/_node/_local/_config/admins/changing"
    couch("PUT", admin, "first", url=site.couchdb_url)
    url = re.sub(r"//.*@", "//changing:first@", site.couchdb_url)
    eventually(lambda: couch("GET", "/_session", url=url).get("ok"))
    site.flags[site.flags.index("--couchdb") + 1] = url
    site.config["stall_after"] = 2
    server = site.serve()

    def failed_logins():
        return (services.folder / "couchdb" / "server.log").read_text().count("Authentication failed for user changing")
    before = failed_logins()
    couch("PUT", admin, "second", url=site.couchdb_url)
    stall = eventually(lambda: server.request("GET", "/ready").json["stalls"])[0]
    assert "refuses the password" in stall["why"] and "refuses the password" in server.log
    assert 1 <= failed_logins() - before <= 2
    couch("PUT", admin, "first", url=site.couchdb_url)
    await_readiness(server, 200)


@pytest.fixture
def https_url(services, site):
    """CouchDB behind a proxy that ends TLS."""
    store = urllib.parse.urlsplit(site.couchdb_url)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(services.certificate, services.key)

    async def copy(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)

    async def relay(reader, writer):
        inner_reader, inner_writer = await asyncio.open_connection(store.hostname, store.port)
        await asyncio.gather(copy(reader, inner_writer), copy(inner_reader, writer))

    loop = asyncio.new_event_loop()
    proxy = loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", 0, ssl=context))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield f"https://{store.username}:{store.password}@localhost:{proxy.sockets[0].getsockname()[1]}"
    loop.call_soon_threadsafe(proxy.close)


@pytest.mark.parametrize("secured", ["amqp", "couchdb"])
def test_tls_to_either_service(services, site, outsider, https_url, secured):
    amqps_url = re.sub(r"amqp(://.*@).*", rf"amqps\1localhost:{services.tls_port}", site.amqp_url)
    site.flags[site.flags.index(f"--{secured}") + 1] = amqps_url if secured == "amqp" else https_url
    assert "certificate" in site.cli("serve", "--listen", "127.0.0.1:0", expect=2).stderr
    site.config["ca_file"] = str(services.certificate)
    server = site.serve()
    outsider.ingest(*notes(1))
    assert stored(server, "note-0")
