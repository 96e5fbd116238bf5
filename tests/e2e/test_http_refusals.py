"""Bad requests, overload and slow clients: each is answered, and the server goes on."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor, as_completed

from harness import PATIENCE
from samples import connect

BAD_BODIES = [
    (b"", 400, "JSON"),
    (b'{"text": ', 400, "JSON"),
    (b'{"text": "\xff"}', 400, "UTF-8"),
    (b'{"text": 1} trailing', 400, "JSON"),
    (b"[1]", 422, "object"),
    (b'{"a": ' + b"[" * 64 + b"]" * 64 + b"}", 422, "nest"),
    (b'{"a": ' + b"[" * 1_000_000, 422, "nest"),
    (b'{"text": "' + b"x" * (4 << 20) + b'"}', 413, "max_document_bytes"),
]


def assert_refused(reply, status, cause):
    assert (reply.status, reply.json["status"]) == (status, "error"), reply.body
    assert reply.json["code"] and cause in reply.json["msg"], reply.body


def head(length):
    return f"POST /documents/bulk HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode()


def test_malformed_oversized_and_deep_bodies_are_refused_with_their_cause(embedded):
    server = embedded.serve()
    for body, status, cause in BAD_BODIES:
        for method, path in [("POST", "/new/document/note"), ("POST", "/new/target/a"), ("PATCH", "/document/n")]:
            assert_refused(server.request(method, path, body), status, cause)
    for body, cause in [(b'{"text": ', "JSON"), (b'{"a": ' + b"[" * 64 + b"]" * 64 + b"}", "nest"),
                        BAD_BODIES[-1][::2]]:
        assert_refused(server.request("POST", "/documents/bulk", body), 422, cause)
    with connect(server, head((32 << 20) + 1)) as client:
        answer = client.makefile("rb").read()
    assert answer.startswith(b"HTTP/1.1 413") and b"33554432" in answer

    assert server.list("/documents") == server.list("/dead-letters") == []
    server.post("/new/document/note", b'{"a": ' + b"[" * 63 + b"]" * 63 + b"}")


def test_a_bulk_array_that_is_not_json_is_refused_whole(embedded):
    server = embedded.serve()
    good = b'{"dtype": "note"}'
    for body in [b"[%s", b'[%s, {"dtype": ', b'[%s, {"a": tru}, {}]', b"[%s {}]", b"[%s] trailing"]:
        assert_refused(server.request("POST", "/documents/bulk", b"\n" + body % good), 400, "not JSON")
    assert server.list("/documents") == []
    deep = b'{"a": ' + b"[" * 700 + b"]" * 700 + b"}"
    assert server.post("/documents/bulk", b"[%s, %s]" % (deep, good))["succeeded"] == 1


def test_a_wrong_envelope_is_a_422_that_names_the_field(embedded):
    server = embedded.serve()
    for field, value in [("_id", ""), ("_id", "_design"), ("_id", 7), ("_id", "x" * 513), ("_deleted", True),
                         ("dataset", 1), ("sources", "me"), ("dtype", None)]:
        assert_refused(server.request("POST", "/new/document/note", {field: value}), 422, field)
    assert_refused(server.request("POST", "/new/document/a.b", {}), 422, "dtype")
    assert_refused(server.request("POST", "/new/target/a.b", {}), 422, "actor")
    assert_refused(server.request("POST", "/new/document/actorevent", {"actorName": "a"}), 422, "eventType")
    assert server.list("/documents") == []


def test_the_limits_can_be_set(embedded):
    embedded.config["limits"] = {"max_document_bytes": 100, "max_request_bytes": 300, "max_nesting": 5}
    server = embedded.serve()
    assert_refused(server.request("POST", "/new/document/note", {"text": "x" * 100}), 413, "100")
    assert_refused(server.request("POST", "/new/document/note", {"a": [[[[[]]]]]}), 422, "5")
    assert_refused(server.request("POST", "/documents/bulk", [{"dtype": "note"}] * 20), 413, "300")
    assert server.post("/documents/bulk", [{"dtype": "note"}] * 10)["succeeded"] == 10


def test_wrong_routes_and_parameters_are_errors_in_the_usual_shape(site):
    server = site.serve()
    for path, status, cause in [
            ("/nothing", 404, "/nothing"), ("/document/a/b", 404, "%2F"), ("/document/%zz", 400, "%"),
            ("/document/%ff", 400, "UTF-8"), ("/document/_design%2Fx", 404, "_design"), ("/document/%00", 404, "id"),
            ("/documents?dtyp=note", 400, "dtyp"), ("/documents?limit=0", 400, "limit"),
            ("/documents?limit=-1", 400, "limit"), ("/documents?since=soon", 422, "since"),
            ("/documents?after=o%21", 422, "cursor"), ("/events?after=nonsense", 422, "cursor"),
            ("/schedules?since=1h", 400, "since"), ("/traces/none", 404, "none"), ("/dead-letters/none", 404, "none")]:
        assert_refused(server.request("GET", path), status, cause)
    reply = server.request("PUT", "/document/n", {})
    assert reply.status == 405 and set(reply.headers["Allow"].split(", ")) == {"GET", "HEAD", "PATCH", "DELETE"}


def test_documents_do_not_queue_without_bound_behind_a_stalled_store(embedded):
    server = embedded.serve()
    bodies = {f"n{i}": json.dumps({"_id": f"n{i}", "text": "x" * (2 << 20)}).encode() for i in range(24)}
    writer = sqlite3.connect(embedded.folder / "starflow-data" / "starflow.db", PATIENCE)
    writer.execute("BEGIN IMMEDIATE")
    with ThreadPoolExecutor(len(bodies)) as pool:
        posts = {pool.submit(server.request, "POST", "/new/document/note", body): name for name, body in bodies.items()}
        first = next(as_completed(posts)).result()
        assert server.get("/health") == {"status": "ok", "msg": "OK"}
        writer.close()
    assert (first.status, first.json["code"]) == (503, "overloaded") and first.headers["Retry-After"]
    for post, name in posts.items():
        assert post.result().status in (200, 503)
        assert (server.request("HEAD", f"/document/{name}").status == 200) == (post.result().status == 200)


def test_a_client_that_never_ends_its_headers_is_timed_out_and_delays_nobody(embedded):
    server = embedded.serve()
    with connect(server, b"GET /health HTTP/1.1\r\nHost: local") as slow:
        server.post("/new/document/note", {})
        assert slow.makefile("rb").read().startswith(b"HTTP/1.1 408")
