"""Targets on a running server: one-shot, delayed and recurring, changed, deleted and across restarts."""

import json
import subprocess
import time
from datetime import datetime

from harness import eventually, lineage, quote

HOURLY = {"dataset": "demo", "target": "example.org", "delay": 3600, "recurring": True}


def fired(site, target):
    return [call for call in site.calls("probe") if call["input"]["target"] == target]


def let_time_pass(site, server, seconds):
    """Returns once the server's timers have gone that far."""
    server.ended(server.post("/new/target/probe", {"target": "marker", "delay": seconds})["_id"])
    assert fired(site, "marker")


def test_what_starintel_producers_send_works_as_it_is(site):
    server = site.serve()
    body = json.dumps({**HOURLY, "options": [{"record_types": ["A", "AAAA", "MX"]}]}, indent=2)
    target = json.loads(subprocess.check_output(
        ["curl", "--noproxy", "*", "--fail", "--header", "Content-Type: application/json", "--request", "POST",
         "--data", body, f"{server.url}/new/target/domain-enricher"]))
    assert (target["dtype"], target["actor"]) == ("target", "domain-enricher")
    assert server.ended(target["_id"])["state"] == "complete"
    assert server.document("domain:demo:example.org")["record"] == "example.org"
    assert server.get("/targets/domain-enricher") == [server.document(target["_id"])]
    assert server.get("/targets/another") == []

    flat = {"_id": "domain:example.org", "dataset": "demo", "dtype": "domain", "sources": ["domain-enricher"],
            "version": "0.8.0", "dateAdded": 1767323045, "dateUpdated": 1767323045, "recordType": "A",
            "record": "example.org", "resolvedAddresses": []}
    server.post("/new/document/domain", flat)
    stored = server.document(flat["_id"])
    assert stored.pop("_rev") and stored == flat


def test_an_actor_from_its_target_to_the_end_of_its_recursion(site):
    site.actor("grower", 'emit({"dtype": "twig"}, key="a." + input.get("target", input["_id"]))',
               on=["new.twig"], repeatable=True)
    server = site.serve("--max-depth", 3)
    target = {"_id": "seed", "dataset": "demo", "target": "root"}
    server.post("/new/target/grower", target)
    trace = server.ended("seed")
    # Publication and delivery.
    assert site.calls("grower")[0]["input"].items() >= {**target, "actor": "grower"}.items()
    # The derived documents are announced to their subscriber, and stored with their provenance.
    twigs = sorted(server.list("/documents", dtype="twig"), key=lambda twig: lineage(twig)["depth"])
    chain = ["seed"] + [twig["_id"] for twig in twigs]
    assert [call["input"]["_id"] for call in site.calls("grower")] == chain[:-1]
    assert [(lineage(twig)["parent_id"], twig["dataset"]) for twig in twigs] == [(name, "demo") for name in chain[:-1]]
    assert {(r["source"], r["target"]) for r in server.list("/documents", dtype="relation")} == set(
        zip(chain, chain[1:]))
    # Termination.
    assert (len(twigs), trace["state"], trace["stops"]) == (3, "truncated", {"depth": 1})
    assert len(server.list("/events", type="stopped", trace=trace["id"])) == 1
    # A second delivery changes nothing.
    before = site.export()
    server.post("/new/target/grower", target)
    server.ended("seed")
    assert (site.export(), len(site.calls("grower"))) == (before, 3)
    # Each firing of a recurring target is a trace of its own, which the hops end too.
    server.post("/new/target/grower", {"_id": "again", "target": "other", "recurring": True, "delay": 1,
                                       "extensions": {"star_server": {"max_hops": 2}}})
    eventually(lambda: [t["stops"] for t in server.list("/traces", root="again")].count({"hops": 1}) >= 2)


def test_a_one_shot_is_meant_anew_each_time_and_brings_the_document_it_names(site):
    site.actor("probe")
    server = site.serve()
    stored = server.post("/new/document/note", {"_id": "n"})
    ids = {server.post(path, {"actor": "probe", "target": "n"})["_id"]
           for path in ("/new/target/probe", "/new/target/probe", "/new/document/target")}
    assert [server.ended(name)["state"] for name in ids] == ["complete"] * 3
    assert [call["document"] for call in site.calls("probe")] == [stored] * 3


def test_a_delayed_one_shot_waits_even_through_a_kill(site):
    site.actor("probe")
    server = site.serve()
    sent = time.time()
    server.post("/new/target/probe", {"_id": "soon", "target": "soon", "delay": 1.5})
    server.post("/new/target/probe", {"_id": "late", "target": "late", "delay": 3600})
    server.kill()
    server = site.serve()
    assert server.ended("soon")["state"] == "complete"
    assert fired(site, "soon")[0]["time"] >= sent + 1.499
    assert (server.trace_of("late")["state"], fired(site, "late")) == ("running", [])


def test_an_hourly_target_sent_twice_fires_once_through_three_restarts(site):
    site.actor("probe")
    server = site.serve()
    first, second = (server.post("/new/target/probe", HOURLY)["_id"] for _ in range(2))
    assert first == second
    server.ended(first)
    (schedule,) = server.list("/schedules")
    due = datetime.fromisoformat(schedule["next"]).timestamp()
    assert 3600 - 130 < due - fired(site, "example.org")[0]["time"] <= 3600
    for end in ("stop", "kill", "stop"):
        getattr(server, end)()
        server = site.serve()
    let_time_pass(site, server, 0.6)
    assert len(fired(site, "example.org")) == len(server.list("/traces", root=first)) == 1
    assert server.list("/schedules") == [schedule]


def test_a_schedule_is_changed_by_a_patch_or_by_sending_it_again_and_ended_by_deletion(site):
    site.actor("probe")
    server = site.serve()
    target = server.post("/new/target/probe", HOURLY)["_id"]
    path = f"/document/{quote(target)}"
    server.call("PATCH", path, {"delay": 7200})
    assert [schedule["every"] for schedule in server.list("/schedules")] == [7200]
    server.post("/new/target/probe", {**HOURLY, "delay": 1})
    assert [schedule["every"] for schedule in server.list("/schedules")] == [1]
    assert server.list("/dead-letters") == []
    eventually(lambda: len(fired(site, "example.org")) >= 2)

    server.call("DELETE", path)
    assert server.list("/schedules") == server.get("/targets/probe") == []
    firings = len(server.list("/traces", root=target))
    let_time_pass(site, server, 1.6)
    assert len(server.list("/traces", root=target)) == firings


def test_a_schedule_goes_on_after_a_restart(embedded):
    embedded.actor("probe")
    server = embedded.serve()
    server.post("/new/target/probe", {"_id": "t", "target": "t", "recurring": True, "delay": 1})
    server.kill()
    firings = len(embedded.json("traces"))
    server = embedded.serve()
    eventually(lambda: len(server.list("/traces", root="t")) > firings)


def test_a_target_that_cannot_be_scheduled_is_refused(embedded):
    server = embedded.serve()
    for fields, cause in [({"recurring": True}, "delay"), ({"recurring": True, "delay": 0.5}, "delay"),
                          ({"delay": -1}, "delay"), ({"delay": "1h"}, "delay"), ({"recurring": "yes"}, "recurring")]:
        reply = server.request("POST", "/new/target/domain-enricher", {"target": "a.test", **fields})
        assert reply.status == 422 and cause in reply.json["msg"]
    assert server.list("/documents") == []


def test_a_target_for_nobody_is_only_stored_and_one_for_a_stranger_is_unroutable(site):
    site.config["retry"]["attempts"] = 2
    server = site.serve()
    server.post("/new/document/target", {"_id": "idle", "target": "a.test"})
    server.post("/new/target/stranger", {"_id": "lost", "target": "a.test"})
    assert server.ended("lost")["state"] == "failed"
    (letter,) = server.list("/dead-letters")
    assert letter["reason"] == "unroutable" and "stranger" in letter["message"]
    assert server.document("idle") and server.list("/traces", root="idle") == []
