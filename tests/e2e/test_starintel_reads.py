"""What StarIntel's clients ask of a server, and documents of generation 0.10.1."""

import io
import json
import time
import urllib.parse

import networkx
import pytest
from harness import CASES, eventually, lineage
from samples import inputs_of, note, stops

READS = json.loads((CASES / "starintel-reads.json").read_text())
ORIGIN = "https://app.example.org"


@pytest.fixture
def quiet(site):
    site.config["actors"] = {name: {"enabled": False} for name in ("url-extractor", "domain-enricher")}
    return site


def ask(server, path, **query):
    return server.request("GET", f"{path}?{urllib.parse.urlencode(query)}")


def check_requests(server, requests):
    for case in requests:
        reply = ask(server, case["path"], **case["query"])
        assert reply.status == case["status"], case
        if "ids" in case:
            assert [document["_id"] for document in reply.json] == case["ids"], case
        if "hits" in case:
            assert sorted(row["id"] for row in reply.json["rows"]) == case["hits"], case
            assert reply.json["total_rows"] == len(case["hits"])
        for pointer, expected in case.get("values", {}).items():
            value = reply.json
            for step in pointer.split("/")[1:]:
                value = value[int(step) if isinstance(value, list) else step]
            assert value == expected, case


def camel(identifier, dtype, **fields):
    return {"id": identifier, "dtype": dtype, "dataset": "ten", "schemaVersion": "0.10.1", **fields}


def test_the_shared_cases(quiet):
    server = quiet.serve()
    assert server.post("/documents/bulk", READS["documents"])["failed"] == 0
    check_requests(server, READS["requests"])
    assert server.get("/api/v1/stats")["data"]["documents"]["by_dtype"]["message"] == 4
    assert server.get("/dataset-size?dataset=none") == {"rows": []} and ask(server, "/dataset-size").status == 400
    server.call("PATCH", "/document/m1", {"user": "owl"})
    server.call("DELETE", "/document/m2")
    assert [document["_id"] for document in server.get("/documents/messages/by-user?user=fox")] == ["m3"]
    assert server.get("/dataset-size?dataset=chat")["rows"][0]["value"] == 5


def test_the_shared_cases_of_0_10_1(quiet):
    cases = READS["generation_0_10_1"]
    server = quiet.serve()
    assert server.post("/documents/bulk", cases["documents"])["failed"] == 0
    check_requests(server, cases["requests"])
    graph = networkx.read_graphml(io.StringIO(quiet.cli("export", "--format", "graphml").stdout))
    assert [[source, data["label"], target] for source, target, data in graph.edges(data=True)] == cases["edges"]
    assert len(server.list("/documents", since=1790000200)) == 2
    assert [entry["id"] for entry in quiet.json("related", "ten.example.test")] == ["host:192.0.2.50"]
    assert len(server.get("/document/host%3A192.0.2.50/why")["chains"]) == 2
    (read,) = server.get("/documents/domains/by-resolved-address?ip=192.0.2.50")
    assert read.keys() == cases["documents"][0].keys() | {"rev"}
    for sent, outcome in ({}, "duplicate"), ({"updatedAt": 5}, "duplicate"), ({"name": "b.test"}, "conflict"):
        assert server.request("POST", "/api/v1/documents", read | sent).headers["Starflow-Outcome"] == outcome


def test_views_page_by_key_as_couchdb_sorts(embedded):
    server = embedded.serve()
    names = ["_x", "1", "a", "A", "aa", "b", "B"]
    server.post("/documents/bulk", [note(f"u{name}", "user", name=name) for name in reversed(names)])

    def page(**query):
        return [user["name"] for user in ask(server, "/documents/users/by-name", **query).json]
    assert [page(limit=1, skip=skip)[0] for skip in range(7)] == names
    assert page(name="a", unknown=1) == ["a"] and page(start_key='"A"', end_key='"b"') == ["A", "aa", "b"]
    assert page(start_key='"aa"', descending="true", limit=2) == ["aa", "A"]
    for query in {"name": "a", "start_key": '"a"'}, {"start_key": "{"}, {"limit": "x"}:
        assert ask(server, "/documents/users/by-name", **query).status == 400


def test_search_pages_by_bookmark_and_sorts(embedded):
    server = embedded.serve()
    server.post("/documents/bulk", [note(f"n{n}", size=n, content="lamp", name=f"fox {n}") for n in range(12)])
    for sort in {}, {"sort": '["-size<number>"]'}:
        seen, query = [], {"q": "lamp", "limit": 5, **sort}
        while (page := ask(server, "/api/v1/search", **query).json)["rows"]:
            assert page["bookmark"] != query.get("bookmark") and page["total_rows"] == 12
            seen += [row["doc"]["size"] for row in page["rows"]]
            query["bookmark"] = page["bookmark"]
        assert (seen if sort else sorted(seen, reverse=True)) == list(reversed(range(12)))
    assert [ask(server, "/search", q=query).json["total_rows"] for query in ("name:fox", 'name:"fox 3"')] == [0, 1]
    for path, query in (("/search", {"limit": 101}), ("/search", {"limit": 0}), ("/api/v1/search", {"limit": 51}),
                        ("/api/v1/search", {"q": "a" * 513})):
        reply = ask(server, path, **{"q": "lamp"} | query)
        assert reply.status == 400 and reply.json["correlation_id"]


def test_a_target_is_taken_once_for_each_key(site):
    site.actor("probe")
    server = site.serve()
    target = {"actor": "probe", "target": "example.org", "dataset": "d", "idempotency_key": "k"}
    first, again, other = (server.request("POST", "/api/v1/targets", body)
                           for body in (target, target, target | {"target": "example.net"}))
    assert [(reply.status, reply.json["status"]) for reply in (first, again, other)] == [
        (201, "accepted"), (200, "duplicate"), (409, "error")]
    assert first.json["target_id"] == again.json["target_id"]
    for name in target:
        assert server.request("POST", "/api/v1/targets", {**target, name: None}).status == 422
    whole = note("whole", "target", dataset="d", schema_version="0.9.0", data={"actor": "probe", "target": "a.test"})
    assert server.request("POST", "/api/v1/targets", whole).status == 201
    eventually(lambda: inputs_of(site, "probe") == [first.json["target_id"], "whole"])
    assert server.list("/dead-letters") == []


def test_listed_origins_may_call_from_a_browser(embedded):
    server = embedded.serve(env={"STARFLOW_API_KEY": "key", "STAR_AUTH_ALLOWED_ORIGINS": f"https://b.test, {ORIGIN}"})
    asked = server.request("OPTIONS", "/api/v1/targets", headers={"Origin": ORIGIN})
    assert (asked.status, asked.headers["Access-Control-Max-Age"], asked.headers["Vary"]) == (204, "600", "Origin")
    assert "Idempotency-Key" in asked.headers["Access-Control-Allow-Headers"]
    assert server.request("OPTIONS", "/search", headers={"Origin": ORIGIN + ".evil.test"}).status == 403
    refused = server.request("GET", "/search?q=a", headers={"Origin": ORIGIN, "X-Correlation-ID": "c1"})
    assert (refused.status, refused.json["code"], refused.json["correlation_id"]) == (401, "invalid_credential", "c1")
    assert refused.headers["Access-Control-Allow-Origin"] == ORIGIN
    for origin, echoed in (ORIGIN, ORIGIN), ("https://other.test", None):
        reply = server.request("POST", "/api/v1/documents", note("n"), {"Origin": origin, **server.headers})
        assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (200, echoed)
    paths = {each["id"]: each["path"] for each in server.get("/api/v1/capabilities")["data"]["endpoints"]}
    assert server.get(paths["document_read"].replace(":id", "n"))["_id"] == "n"
    server.stop()

    embedded.config["allowed_origins"] = [ORIGIN + "/"]
    server = embedded.serve()
    for origin, status in (ORIGIN, 200), ("https://b.test", 403):
        assert server.request("GET", "/", headers={"Origin": origin}).status == status
    embedded.config["allowed_origins"] = ["*"]
    assert "exact origins" in embedded.cli("serve", expect=2).stderr


def test_actors_read_and_write_0_10_1(site):
    site.actor("maker", """
        emit({"dtype": "user", "schemaVersion": "0.10.1", "username": "fox", "platform": "irc"}, key="fox")
        say(update={"platform": "matrix"})
    """, on=["new.message"])
    site.run([camel("m", "message", message="see https://example.org/a", platform="irc", updatedAt=5,
                    sources=[{"schema": "org.starintel/core@1/source", "id": "feed"}])])
    stored = site.export()
    assert stored["url:ten:https://example.org/a"]["sources"] == ["feed", "url-extractor"]
    user = stored["user:ten:fox"]
    assert user["id"] == user["_id"] and user["createdAt"] > 0 and "version" not in user
    assert [source["id"] for source in user["sources"]] == ["feed", "maker"] and stored["m"]["updatedAt"] > 5
    assert [entry["id"] for entry in site.json("search", "content:see")] == ["m"]


def test_a_target_of_0_10_1_keeps_to_its_scope_and_its_times(site):
    site.actor("probe", 'say(found="out.example.org and in.example.org")')
    site.actor("next", on=["new.domain"])

    def target(identifier, text, scope="scope", **fields):
        return camel(identifier, "target", actor="probe", target=text,
                     scope={"schema": "org.starintel/core@1/scope", "id": scope}, **fields)
    start = int(time.time()) + 2
    site.run([camel("scope", "scope", inScope=["example.org"], outOfScope=["out.example.org"]),
              target("in", "example.org", notBefore=start), target("out", "example.net"),
              target("unknown", "example.org", "absent"), target("late", "example.org", deadline=1000),
              camel("named", "domain", name="denied.test")], "--deny", "denied.test")
    assert inputs_of(site, "probe") == ["in"] and site.calls("probe")[0]["time"] >= start
    assert inputs_of(site, "next") == ["domain:ten:in.example.org"]
    assert stops(site) == [("next", "domain:ten:out.example.org", "scope"), ("next", "named", "scope"),
                           ("probe", "late", "deadline"), ("probe", "out", "scope"), ("probe", "unknown", "scope")]
    assert lineage(site.export()["domain:ten:in.example.org"])["root_id"] == "in"


def test_an_external_actor_gets_a_target_of_0_10_1_in_its_own_shape(distributed, outsider):
    queue = outsider.act_as("outside")
    distributed.serve().post("/api/v1/documents", camel("t", "target", actor="outside", target="example.org"))
    *_, target = outsider.heard(queue, 1)[0]
    assert target.keys() == {"id", "rev", "dtype", "dataset", "schemaVersion", "actor", "target", "extensions"}
