"""What the console stands on, by command and by HTTP: summaries, loose ends, searches of traces, schedules, and
dead letters in bulk."""

from urllib.parse import urlencode

from harness import eventually
from samples import note, relation


def test_a_summary_counts_by_dtype_and_dataset_and_names_what_is_exact(site):
    documents = [note(f"n{n}", ("red", "blue")[n % 3 == 0], dataset=f"set{n % 2}", text="lamp" * (n % 40 < 5))
                 for n in range(100)]
    site.run(documents)
    site.cli("add", "example.org", "example.net", "--dataset", "case")
    site.cli("retract", "example.net")
    server = site.serve()
    lamps = [each for each in documents if each["text"]]
    expected = {"count": len(lamps), "exact": [], "retracted": []}
    for plural, key in (("dtypes", "dtype"), ("datasets", "dataset")):
        expected[plural] = {each[key]: sum(other[key] == each[key] for other in lamps) for each in lamps}
    assert site.json("search", "lamp", "--summary") == server.get("/documents/summary?q=lamp") == expected
    assert server.get("/documents/summary")["datasets"] == {"set0": 50, "set1": 50, "case": 1}
    assert server.get("/documents/summary?q=EXAMPLE[.]org")["exact"] == ["domain:case:example.org"]
    assert server.get("/documents/summary?q=example.net")["retracted"] == ["domain:case:example.net"]
    assert "domain:case:example.org" in site.cli("search", "example.org", "--summary").stdout


def test_a_search_takes_an_id(site):
    server = site.serve()
    server.post("/documents/bulk", [note("lamp"), note("other", text="a lamp"), note("a*b (")])
    assert {each["_id"] for each in server.list("/documents", q="lamp")} == {"lamp", "other"}
    assert [each["_id"] for each in server.list("/documents", q="a*b (")] == ["a*b ("]
    assert server.request("GET", "/documents?" + urlencode({"q": "a*c ("})).status == 400


def test_ends_that_are_not_stored_are_listed_on_request(site):
    site.run([note("a"), note("b"), *(relation("a", "x, y", end) for end in ("a", "b", "nowhere"))])
    assert [each["id"] for each in site.json("related", "a", "--predicate", "x, y")] == ["b"]
    assert {each["id"]: "document" in each for each in site.json("related", "a", "--any-end")} == {
        "a": True, "b": True, "nowhere": False}
    assert "nowhere" in site.cli("show", "a", "--any-end").stdout
    assert "nowhere" not in site.cli("show", "a").stdout


def test_traces_are_found_by_a_search_of_their_roots(site):
    site.actor("probe", 'emit({"dtype": "finding", "text": "harbour"})', on=["new.note"])
    server = site.serve()
    server.post("/documents/bulk", [note("n", text="harbour"), note("t", transient=True), note("else", text="x")])
    server.post("/new/target/probe", {"_id": "on-n", "target": "n"})
    server.post("/new/target/probe", {"_id": "watch", "target": "harbour", "recurring": True, "delay": 1})
    eventually(lambda: len(server.list("/traces", root="watch")) > 1)
    server.call("DELETE", "/schedules/watch")
    firings = [each["root_id"] for each in server.list("/traces", root="watch")]
    for text, roots in {"harbour": ["n", *firings], "n": ["n", "on-n"], "t": ["t"], "absent": []}.items():
        assert sorted(each["root_id"] for each in server.list("/traces", q=text, limit=1)) == roots
    server.ended("n")
    assert [each["root_id"] for each in site.json("traces", "--query", "text:harbour", "--state", "complete")] == ["n"]
    assert server.request("GET", "/traces?q=(").status == 400


def test_a_schedule_is_changed_and_stopped_in_any_generation(site):
    server = site.serve()
    fields = {"actor": "domain-enricher", "target": "example.org", "recurring": True, "delay": 3600}
    server.post("/documents/bulk", [note("flat", "target", **fields), note("once", "target"),
                                    note("nested", "target", schema_version="0.9.0", data=fields)])
    server.call("PATCH", "/schedules/nested", {"every": 7200, "report_changes": True})
    assert site.json("targets", "change", "flat", "--every", "1d") == {
        "id": "flat", "every": 86400, "report_changes": False}
    assert {each["id"]: (each["every"], each.get("report_changes")) for each in server.list("/schedules")} == {
        "flat": (86400, None), "nested": (7200, True)}
    assert server.document("nested")["data"]["delay"] == 7200 and "delay" not in server.document("nested")
    for name, body, status in (("flat", {"every": 0.5}, 422), ("flat", {"every": "1h"}, 422), ("flat", {}, 422),
                               ("once", {"every": 5}, 422), ("absent", {"every": 5}, 404)):
        assert server.request("PATCH", f"/schedules/{name}", body).status == status
    server.call("DELETE", "/schedules/nested")
    assert [each["id"] for each in server.list("/schedules")] == ["flat"]


def test_dead_letters_are_filtered_counted_and_dealt_with_page_by_page(site):
    def for_all(verb, **query):
        outcomes, query = [], {"limit": 2, "after": "", **query}
        while query["after"] is not None:
            page = server.post(f"/dead-letters/{verb}?{urlencode(query)}")
            outcomes, query["after"] = outcomes + [each["outcome"] for each in page["results"]], page["next"]
        return outcomes

    for actor in ("one", "two"):
        site.actor(actor, 'return {"error": "no", "retry": False}', on=["new.note"])
    server = site.serve()
    for n in range(3):
        server.post("/documents/bulk", [note(f"n{n}"), *(note(f"c{n}", "thing", colour=colour) for colour in "ab")])
        server.ended(f"n{n}")
    for counts in site.json("dead-letters", "count"), server.get("/dead-letters/count"):
        assert counts.pop("after") and counts == {
            "count": 9, "reasons": {"conflict": 3, "failed": 6}, "actors": {"one": 3, "two": 3}, "more": False}
    ones = [each for each in server.list("/dead-letters") if each.get("actor") == "one"]
    assert server.list("/dead-letters", actor="one", limit=2) == site.json("dead-letters", "--actor", "one") == ones

    assert for_all("replay", actor="one") == ["queued"] * 3
    assert for_all("replay", reason="conflict") == ["kept"] * 3
    assert for_all("replay", reason="conflict", **{"as": "update"}) == ["updated"] * 3
    assert for_all("drop", actor="two") == ["dropped"] * 3
    eventually(lambda: server.get("/dead-letters/count")["actors"] == {"one": 3})
    assert site.json("dead-letters", "drop", "--all", "--reason", "conflict") == []
    assert len(site.json("dead-letters", "drop", "--all", "--actor", "one")) == 3


def test_a_bulk_post_gives_details_and_a_dry_run_on_request(site):
    server = site.serve()
    body = b'{"_id": "a", "dtype": "note"}\n\n{"_id": "a", "dtype": "note"}\n{"no": 1}\n'
    dry = server.post("/documents/bulk?dry_run=true", body)
    assert (dry["found"], dry["outcomes"], dry["errors"][0]["line"]) == ({"note": 2}, {}, 4)
    assert server.document("a") is None
    assert server.post("/documents/bulk?details=true", body) == {**dry, "outcomes": {"stored": 1, "duplicate": 1}}
