"""/openapi.json is held against the real routes, and against those that users rely on."""

import re

import jsonschema
from harness import eventually, quote

PUBLIC = """
    post /new/document/{dtype}; post /new/target/{actor}; post /documents/bulk; get /document/{id};
    patch /document/{id}; delete /document/{id}; get /document/{id}/why; get /documents; get /events; get /actors;
    get /targets/{actor}; get /traces; get /traces/{id}; post /traces/{id}/cancel; post /traces/{id}/continue;
    get /dead-letters; post /dead-letters/{id}/replay; delete /dead-letters/{id}; get /; get /health; get /ready;
    get /metrics; get /openapi.json; get /documents/count; get /document/{id}/show; get /document/{id}/related;
    get /path; get /common; get /search; get /dataset-size"""
BODIES = {"/new/document/{dtype}": {"text": "t"}, "/new/target/{actor}": {"target": "t"},
          "/documents/bulk": [{"dtype": "note"}], "/document/{id}": {"seen": True},
          "/traces/{id}/continue": {"max_depth": 12}, "/import": b"192.0.2.7",
          "/retractions": {"actor": "probe", "dry_run": True}, "/reruns": {"actor": "url-extractor"},
          "/tags": {"values": ["watch"], "add": ["t"]}, "/keys": {"name": "made", "role": "read"},
          "/schedules/{id}": {"every": 7200},
          "/api/v1/documents": {"dtype": "note"}, "/api/v1/documents/bulk": [{"dtype": "note"}],
          "/api/v1/targets": {"actor": "probe", "target": "t", "dataset": "d", "idempotency_key": "k"}}
QUERIES = {"/path": "from=watch&to=finding:default:k", "/common": "id=watch&id=asked",
           "/dataset-size": "dataset=default", "/dead-letters/drop": "reason=conflict&limit=1",
           "/dead-letters/replay": "reason=conflict&as=update&limit=1",
           **dict.fromkeys(["/search", "/api/v1/search", "/api/v1/documents/search"], "q=dtype:finding")}


def populate(site):
    """A server with something in every list, and what to put for each path's placeholder."""
    site.actor("probe", """
        emit({"dtype": "finding"}, key="k")
        say(event={"eventType": "looked"})
        if input["target"].startswith("bad"):
            return {"error": "no", "retry": False}
        """)
    server = site.serve(env={"STARFLOW_API_KEY": "made-up"})
    server.post("/new/target/probe", {"_id": "watch", "target": "t", "recurring": True, "delay": 1})
    for target in ("bad-1", "bad-2"):
        server.post("/new/target/probe", {"target": target})
    eventually(lambda: len(server.list("/traces", root="watch")) > 1 and len(server.list("/dead-letters")) == 2)
    server.call("PATCH", "/document/watch", {"delay": 3600})
    trace = server.ended("watch")["id"]
    server.ended(server.post("/new/target/probe", {"_id": "asked", "target": "t"})["_id"])
    kept, replayed = (letter["id"] for letter in server.list("/dead-letters"))
    server.post("/documents/bulk", [{"_id": "x", "dtype": "note", "n": n} for n in range(3)])
    server.post("/keys", {"name": "listed", "role": "read"})
    server.post("/documents/bulk", [{"_id": name, "dtype": "note", "dataset": name} for name in "abc"])
    listed, restored = (server.post("/retractions", {"values": [name]})["id"] for name in "ab")
    return server, {"/retractions": listed, "/retractions/{id}/restore": restored, "/keys": "made", "/datasets": "c",
                    "/new/document": "note", "/new/target": "probe", "/targets": "probe", "/traces": trace,
                    "/document": "finding:default:k", "/dead-letters": kept, "/dead-letters/{id}/replay": replayed,
                    "/api/v1/documents": "finding:default:k", "/schedules": "watch"}


def test_every_documented_operation_answers_in_its_documented_shape(site):
    server, names = populate(site)
    api = server.get("/openapi.json")
    operations = [(method, path) for path in api["paths"] for method in api["paths"][path]]
    assert set(operations) >= {tuple(entry.split()) for entry in PUBLIC.split(";")}

    def check(value, described):
        jsonschema.validate(value, {**described["schema"], "components": api["components"]})

    for method, path in sorted(operations, key=lambda operation: (operation[0] == "delete", operation[0])):
        if path.startswith("/ui"):
            continue
        operation = api["paths"][path][method]
        url = re.sub("{.*}", lambda _: quote(names.get(path) or names[path.partition("/{")[0]]), path)
        body = BODIES[path] if "requestBody" in operation else None
        if body is not None and not isinstance(body, bytes):
            check(body, operation["requestBody"]["content"]["application/json"])
        is_view = operation["summary"] == "One of StarIntel's views"
        reply = server.request(method.upper(), f"{url}?{QUERIES[path]}" if path in QUERIES else url, body)
        assert reply.status == (201 if path == "/api/v1/targets" else 200), (method, path, reply.body)
        described = operation["responses"][str(reply.status)]["content"][reply.headers.get_content_type()]
        if reply.json is not None:
            check(reply.json, described)
            assert is_view or reply.json and ("next" not in reply.json or any(reply.json.values())), f"{path} is empty"

        is_starintels = is_view or path in ("/search", "/dataset-size") or "/v1/" in path
        if method == "get" and "security" not in operation and not is_starintels:
            needed = QUERIES.get(path, "")
            refusal = server.request("GET", f"{url}?unknown=1&{needed}")
            check(refusal.json, operation["responses"]["default"]["content"]["application/json"])
            for parameter in operation["parameters"]:
                if parameter["in"] == "query" and f"{parameter['name']}=" not in needed:
                    reply = server.request("GET", f"{url}?{parameter['name']}=&{needed}")
                    assert reply.status == 200, (path, parameter)
