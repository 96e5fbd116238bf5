"""A store of format 1 with work of every kind in it, as the release that has that format makes it.

With STARFLOW_OLD_BINARY set, that program makes it anew; see scripts/check-upgrade. Otherwise it is read from what
that program once made, in tests/cases/format-1.
"""

import json
import os

import harness
from harness import CASES, eventually, quote
from samples import add_walker, node, node_id, note, wait_for_calls, walked, with_lineage
from services import DistributedSite, couch
from stores import database_of

OLD_BINARY = os.environ.get("STARFLOW_OLD_BINARY")
SAVED = CASES / "format-1"
SUFFIXES = ["", "-event-source", "-starflow"]
GRAPH = {"done": ["a"], "sharer": ["a"], "a": ["b"], "cut": ["c"], "c": ["d"], "broken": ["e"], "off": ["f"],
         "busy": ["held"], "waiter": ["held"], "held": ["g"], "queued": ["h"]}


def configure(site):
    site.config["keep"] = {"traces": 0, "events": 0}
    add_walker(site, GRAPH, concurrency=2)
    site.actor("hinter", 'emit({"dtype": "hint", "transient": True})', on=["new.note"])
    site.actor("finder", 'emit({"_id": "found", "dtype": "find"})', on=["new.hint"])
    site.actor("ticker")
    site.actor("flaky", 'return None if os.path.exists("mended") else {"error": "busy", "retry": True}')


def serve_old(site):
    new, harness.BINARY = harness.BINARY, OLD_BINARY
    try:
        return site.serve()
    finally:
        harness.BINARY = new


def fill(site):
    for name in "fail-broken", "fail-gone", "hold-held", "hold-off", "hold-queued":
        site.write(name, "")
    site.config["retry"] = {"first_delay": 5}
    server = serve_old(site)
    for root in node("done"), node("sharer"), with_lineage(node("cut"), max_depth=1), node("broken"), note("n"):
        server.post(f"/new/document/{root['dtype']}", root)
        server.ended(root["_id"])
    server.post("/new/document/node", node("gone"))
    server.ended(node_id("gone"))
    server.call("DELETE", f"/document/{quote(node_id('gone'))}")
    server.call("PATCH", "/document/n", {"seen": True})
    server.post("/new/document/page", with_lineage(note("orphan", "page"), parent_id="nowhere", depth=1, trace_id="t"))
    ends = {"subject": "n", "object": ["orphan", "found"]}
    server.post("/new/document/relation", note("link", "relation", data=ends))
    server.post("/new/document/target", {"_id": "hourly", "actor": "ticker", "target": "x", "delay": 3600,
                                         "recurring": True})
    server.ended("hourly")
    server.post("/new/document/target", {"_id": "far", "actor": "ticker", "target": "x", "delay": 3_000_000_000})

    server.post("/new/document/node", node("off"))
    eventually(lambda: "off" in walked(site), "the step to cancel")
    server.post(f"/traces/{server.trace_of(node_id('off'))['id']}/cancel")
    server.post("/new/document/node", node("busy"))
    eventually(lambda: "held" in walked(site), "the step to share")
    server.post("/new/document/node", node("waiter"))
    server.ended(node_id("waiter"))
    server.post("/new/document/node", node("queued"))
    server.post("/new/document/target", {"_id": "retried", "actor": "flaky", "target": "x"})
    wait_for_calls(site, "flaky")
    eventually(lambda: server.list(f"/traces/{server.trace_of('retried')['id']}/steps")[0].get("due"), "the retry")
    seen = {"documents": server.list("/documents"), "traces": server.list("/traces"), "events": server.list("/events"),
            "dead-letters": server.list("/dead-letters"), "schedules": server.list("/schedules")}
    server.kill()
    for path in [*site.folder.glob("hold-*"), *site.folder.glob("fail-*"), *site.folder.glob("*.calls")]:
        path.unlink()
    return seen


def dump(site):
    if isinstance(site, DistributedSite):
        # Unlike _all_docs, this has the tombstones.
        pages = {suffix: couch("GET", f"/{site.database}{suffix}/_changes?include_docs=true") for suffix in SUFFIXES}
        return {suffix: [row["doc"] for row in page["results"]] for suffix, page in pages.items()}
    with database_of(site) as database:
        return [*database.iterdump(), *(f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};"
                                        for name in ("application_id", "user_version"))]


def restore(site, store):
    """Into a site that has no store. On RabbitMQ the tickets are then lost, which makes it no easier."""
    if isinstance(site, DistributedSite):
        for suffix, documents in store.items():
            couch("PUT", f"/{site.database}{suffix}")
            couch("POST", f"/{site.database}{suffix}/_bulk_docs", {"docs": documents, "new_edits": False})
    else:
        (site.folder / "starflow-data").mkdir()
        with database_of(site) as database:
            database.executescript("PRAGMA journal_mode = WAL;" + "\n".join(store))


def make_old_store(site):
    """Returns what the old release listed."""
    configure(site)
    path = SAVED / ("couchdb.json" if isinstance(site, DistributedSite) else "sqlite.json")
    if not OLD_BINARY:
        saved = json.loads(path.read_text())
        restore(site, saved["store"])
        return saved["seen"]
    seen = fill(site)
    if os.environ.get("STARFLOW_SAVE_OLD_STORE"):
        path.write_text(json.dumps({"seen": seen, "store": dump(site)}).replace("}, {", "},\n{") + "\n")
    return seen
