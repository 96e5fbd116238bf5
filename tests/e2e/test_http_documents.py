"""Documents over HTTP: ingest, patches, awkward ids, paging and durability."""

import json
from concurrent.futures import ThreadPoolExecutor

from harness import eventually, quote

AWKWARD_IDS = ["a/b+c?d=e&f#g 100%2F ", "bücher-中文-😀/why", "x" * 512]


def note(identifier, **fields):
    return {"_id": identifier, "dtype": "note", **fields}


def test_a_body_takes_the_dtype_of_the_path_and_may_not_contradict_it(site):
    server = site.serve()
    fields = {"text": "é\0😀", "big": 2**63 - 1, "real": -107.05838981425097}
    posted = server.post("/new/document/note", fields)
    assert posted.items() >= {**fields, "dtype": "note"}.items()
    assert server.document(posted["_id"]) == posted
    assert server.post("/new/document/note", fields)["_id"] == posted["_id"]

    reply = server.request("POST", "/new/document/note", {"_id": "other", "dtype": "person"})
    assert (reply.status, reply.json["status"]) == (422, "error") and "dtype" in reply.json["msg"]
    assert server.list("/documents") == [posted]


def test_a_conflicting_post_leaves_the_stored_document_and_makes_one_dead_letter(site):
    server = site.serve()
    first = server.post("/new/document/note", note("n", text="first"))
    assert server.request("POST", "/new/document/note", first).headers["Starflow-Outcome"] == "duplicate"
    for _ in range(2):
        reply = server.request("POST", "/new/document/note", note("n", text="second"))
        assert (reply.status, reply.headers["Starflow-Outcome"]) == (200, "conflict")
    assert server.document("n") == first
    (letter,) = server.list("/dead-letters")
    assert (letter["id"], letter["reason"]) == (reply.headers["Starflow-Dead-Letter"], "conflict")

    server.post(f"/dead-letters/{letter['id']}/replay?as=update")
    assert server.document("n")["text"] == "second"
    assert server.list("/dead-letters") == []


def test_a_patch_merges_and_writes_only_what_changes(site):
    server = site.serve()
    server.post("/new/document/note", note("n", sources=["a"], deep={"x": 1}, tags=[1]))
    patch = {"_rev": "9-stale", "sources": ["b"], "deep": {"y": 2}, "tags": [2]}
    merged = server.call("PATCH", "/document/n", patch)
    assert (merged["sources"], merged["deep"], merged["tags"]) == (["a", "b"], {"x": 1, "y": 2}, [2])
    assert server.call("PATCH", "/document/n", patch) == merged == server.document("n")

    assert server.request("PATCH", "/document/n", {"_id": "m"}).status == 422
    assert server.request("PATCH", "/document/unknown", {"text": "t"}).status == 404
    server.call("PATCH", "/document/unknown", {"dtype": "note", "text": "t"})
    assert server.document("unknown")["text"] == "t"


def test_64_concurrent_patches_to_different_fields_all_survive(site):
    server = site.serve()
    server.post("/new/document/note", note("n"))
    with ThreadPoolExecutor(64) as pool:
        list(pool.map(lambda i: server.call("PATCH", "/document/n", {f"field{i}": i}), range(64)))
    assert server.document("n").items() >= {f"field{i}": i for i in range(64)}.items()


def test_bulk_takes_an_array_or_lines_and_says_which_items_failed(embedded):
    server = embedded.serve()
    result = server.post("/documents/bulk", [note("a"), {"_id": "no-dtype"}, 7, note("b")])
    assert (result["total"], result["succeeded"], result["failed"]) == (4, 2, 2)
    assert [error["index"] for error in result["errors"]] == [1, 2] and "dtype" in result["errors"][0]["msg"]

    result = server.post("/documents/bulk", f'{json.dumps(note("c"))}\n{{"_id": \n{json.dumps(note("d"))}'.encode())
    assert (result["total"], result["succeeded"], result["errors"][0]["index"]) == (3, 2, 1)
    assert server.post("/documents/bulk", [])["total"] == 0
    assert {document["_id"] for document in server.list("/documents")} == set("abcd")


def test_all_of_a_bulk_request_survives_a_kill_straight_after_its_200(site):
    server = site.serve()
    messages = [{"_id": f"m{i}", "dtype": "message", "content": f"http://a.test/{i}"} for i in range(10)]
    sent = [note(f"n{i}") for i in range(2100)] + messages
    result = server.post("/documents/bulk", sent)
    server.kill()
    assert result["succeeded"] == len(sent)

    server = site.serve()
    assert {d["_id"] for d in server.list("/documents")} >= {d["_id"] for d in sent}
    eventually(lambda: len(server.list("/documents", dtype="url")) == len(messages), "the work that they cause")


def test_awkward_ids_work_in_every_route(site):
    site.actor("echo", 'emit({"dtype": "echo"})', on=["new.note"])
    server = site.serve()
    for name in AWKWARD_IDS:
        lineage = {"star_server": {"trace_id": name[:100]}}
        assert server.post("/new/document/note", note(name, dataset=name, extensions=lineage))["_id"] == name
    for name in AWKWARD_IDS:
        path, trace = f"/document/{quote(name)}", f"/traces/{quote(name[:100])}"
        assert server.ended(name)["id"] == name[:100]
        assert server.get(trace)["root_id"] == name
        assert [step["input_id"] for step in server.list(f"{trace}/steps")] == [name]
        assert name in [reached["id"] for reached in server.list(f"{trace}/documents")]
        assert name in [document["_id"] for document in server.list("/documents", trace=name[:100])]
        assert [document["_id"] for document in server.list("/documents", dataset=name, dtype="note")] == [name]
        assert server.post(f"{trace}/cancel")["root_id"] == server.post(f"{trace}/continue")["root_id"] == name
        assert server.get(f"{path}/why")["id"] == name
        assert server.call("PATCH", path, {"seen": True}) == server.get(path)
        server.call("DELETE", path)
        assert server.request("GET", path).status == server.request("DELETE", path).status == 404


def test_a_plus_in_a_path_is_a_plus(embedded):
    server = embedded.serve()
    server.post("/documents/bulk", [note("a+b"), note("a b")])
    assert server.get("/document/a+b")["_id"] == "a+b"


def test_paging_neither_skips_nor_repeats_while_documents_come_change_and_go(site):
    server = site.serve()
    steady = [f"{i:02} /+?é" for i in range(40)]
    server.post("/documents/bulk", [note(name + end) for name in steady for end in ("", " passing")])
    seen, after = [], ""
    while after is not None:
        page = server.get(f"/documents?limit=7&after={quote(after)}")
        assert len(page["documents"]) <= 7
        names, after = [document["_id"] for document in page["documents"]], page["next"]
        seen += names
        server.post("/documents/bulk", [note(f"0 early {len(seen)}"), note(f"z late {len(seen)}")])
        server.call("PATCH", f"/document/{quote(steady[len(seen) % 40])}", {"round": len(seen)})
        for name in set(names) - set(steady):
            server.call("DELETE", f"/document/{quote(name)}")
    assert sorted(name for name in seen if name in steady) == steady


def test_a_page_holds_100_by_default_and_1000_at_most(embedded):
    server = embedded.serve()
    server.post("/documents/bulk", [note(f"n{i}") for i in range(1001)])
    assert len(server.get("/documents")["documents"]) == 100
    assert len(server.get("/documents?limit=5000")["documents"]) == 1000


def test_transients_and_events_are_kept_out_of_the_documents(embedded):
    embedded.actor("listener", on=["new.note"])
    server = embedded.serve()
    server.post("/new/document/note", note("passing", transient=True))
    server.post("/new/document/actorevent", {"actorName": "outsider", "eventType": "started"})
    assert eventually(lambda: embedded.calls("listener"))[0]["input"]["_id"] == "passing"
    assert [event["eventType"] for event in server.list("/events", actor="outsider")] == ["started"]
    assert server.list("/documents") == []
