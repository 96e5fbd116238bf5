"""The API key, the rules that hold without one, and secrets staying out of all output."""

import re
import socket
import urllib.parse

KEY = "key-that-must-stay-secret"


def test_with_a_key_only_health_ready_and_capabilities_are_open(embedded):
    server = embedded.serve("--verbose", env={"STARFLOW_API_KEY": KEY})
    for path, operations in server.get("/openapi.json")["paths"].items():
        for method in operations if not path.startswith("/ui") else ():
            reply = server.request(method.upper(), re.sub("{.*}", "x", path), headers={})
            is_open = path in ("/health", "/ready", "/api/v1/capabilities")
            assert reply.status == (200 if is_open else 401), (method, path)
    for wrong in ["", "Bearer", "Bearer ", f"Bearer {KEY[:-1]}", f"Bearer {KEY}x", f"Basic {KEY}", KEY]:
        reply = server.request("POST", "/new/document/note", {}, headers={"Authorization": wrong})
        assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert server.request("GET", "/no-such-route", headers={}).status == 401
    assert server.list("/documents") == []

    behind_proxy = {"Authorization": f"bearer {KEY}", "Host": "starflow.example.org"}
    assert server.request("GET", "/documents", headers=behind_proxy).status == 200
    assert server.stop() == 0
    assert KEY[:-1] not in server.log
    assert not any(KEY.encode() in file.read_bytes() for file in embedded.folder.rglob("*") if file.is_file())


def test_without_a_key_foreign_hosts_and_origins_are_refused(embedded):
    server = embedded.serve()
    for headers in [{"Host": "example.org"}, {"Host": "127.0.0.1.example.org"}, {"Host": "localhost.example.org:80"},
                    {"Origin": "http://example.org"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}]:
        assert server.request("POST", "/new/document/note", {}, headers).status == 403, headers
    assert server.list("/documents") == []
    for headers in [{"Host": f"localhost:{server.port}"}, {"Host": f"[::1]:{server.port}"}, {"Origin": server.url}]:
        assert server.request("GET", "/documents", headers=headers).status == 200, headers


def test_without_a_key_it_listens_on_loopback_only(embedded):
    assert "STARFLOW_API_KEY" in embedded.cli("serve", "--listen", "192.0.2.1:5000", expect=2).stderr
    for env in [{}, {"STARFLOW_API_KEY": ""}]:
        refused = embedded.cli("serve", env={"HTTP_API_LISTEN_ADDRESS": "192.0.2.1", **env}, expect=2)
        assert "STARFLOW_API_KEY" in refused.stderr


def test_the_back_ends_are_logged_without_their_passwords(distributed):
    server = distributed.serve("--verbose")
    server.post("/new/document/note", {})
    assert server.stop() == 0
    for url in (distributed.amqp_url, distributed.couchdb_url):
        parts = urllib.parse.urlsplit(url)
        assert f"{parts.hostname}:{parts.port}" in server.log
        assert f":{parts.password}@" not in server.log


def test_a_wrong_password_is_reported_and_not_shown(distributed):
    for position, service in [(1, "RabbitMQ"), (3, "CouchDB")]:
        right = distributed.flags[position]
        distributed.flags[position] = re.sub("//.*@", f"//nobody:{KEY}@", right)
        failed = distributed.cli("serve", "--listen", "127.0.0.1:0", "--verbose", expect=2)
        distributed.flags[position] = right
        assert service in failed.stderr and KEY not in failed.stdout + failed.stderr


def test_no_start_up_error_shows_a_password(embedded):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}"
        amqp = f"amqp://user:{KEY}@{place}"
        embedded.write("broken.toml", f'amqp = "{amqp}\n')
        embedded.write("mistyped.toml", f'amqp = ["{amqp}"]\n')
        for arguments, env in [
                (["--amqp", amqp], {}), (["--amqp", f"user:{KEY}@{place}"], {}), (["--amqp", f"{amqp}x"], {}),
                (["--amqp", amqp, "--couchdb", f"http://user:{KEY}@{place}"], {}),
                (["--amqp", amqp, "--couchdb", f"ftp://user:{KEY}@{place}"], {}),
                ([], {"RABBITMQ_ADDRESS": place, "RABBITMQ_PASSWORD": KEY}),
                (["--amqp", amqp], {"COUCHDB_HOST": place, "COUCHDB_PASSWORD": KEY}),
                (["--config", "broken.toml"], {}), (["--config", "mistyped.toml"], {})]:
            failed = embedded.cli("serve", "--listen", "127.0.0.1:0", *arguments, env=env, expect=2, bare=True)
            assert "error" in failed.stderr and KEY not in failed.stdout + failed.stderr
