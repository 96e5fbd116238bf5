from harness import ROOT, lineage

MESSAGES = ROOT / "examples" / "messages.jsonl"


def test_messages_become_urls_domains_and_hosts(site):
    summary = site.json("run", MESSAGES)
    assert (summary["state"], summary["stored"], summary["derived"]) == ("complete", 4, 11)

    stored = site.export()
    assert {d["record"] for d in stored.values() if d["dtype"] == "domain"} == {
        "billing.example.org", "login.parcel-tracking.test", "xn--bcher-kva.test"}
    assert {d["ip"] for d in stored.values() if d["dtype"] == "host"} == {"192.0.2.7", "2001:db8::1"}
    edges = {(d["source"], d["predicate"], d["target"]) for d in stored.values() if d["dtype"] == "relation"}
    url = "url:demo:http://192.0.2.7:8080/update.exe"
    assert {("message-2", "extracted-from", url), (url, "derived-from", "host:demo:192.0.2.7")} <= edges
    host = lineage(stored["host:demo:192.0.2.7"])
    assert (host["root_id"], host["parent_id"], host["depth"], host["hop"]) == ("message-2", url, 2, 3)
    assert host["actor_path"] == ["seed", "url-extractor", "domain-enricher"]


def test_the_same_file_again_changes_nothing_and_invokes_no_actor(site):
    site.actor("watcher", on=["new.domain"])
    site.cli("run", MESSAGES)
    before = site.export()
    assert len(site.calls("watcher")) == 3

    summary = site.json("run", MESSAGES)
    assert (summary["duplicates"], summary["stored"], summary["invoked"]) == (4, 0, 0)
    assert site.export() == before
    assert len(site.calls("watcher")) == 3


def test_a_root_names_its_trace_in_a_filter(embedded):
    embedded.cli("run", MESSAGES)
    assert set(embedded.export("--trace", "message-1", "--dtype", "domain")) == {"domain:demo:billing.example.org"}
