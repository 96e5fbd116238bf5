"""`add` and `import` store indicators and run the actors on them."""

import hashlib
import signal

from harness import eventually, lineage
from outsider import revision
from samples import edges, inputs_of, note, of_type, wait_for_calls

REPORT = "Seen:\nhxxp://a[.]example/x and 192.0.2.7\nFrom Sales@B.example\n"


def add_spreader(site):
    site.actor("spreader", """
        for letter in "abc":
            name = letter + "." + input["record"]
            emit({"dtype": "domain", "record": name}, key=name)""", on=["new.domain"], repeatable=True)


def test_add_takes_each_value_once_however_it_is_spelled(site):
    done = site.cli("add", "hxxp://A[.]example/x", "invoice.pdf", "as64496", "Sales@B.example", "--dataset", "d",
                    expect=1)
    assert '"invoice.pdf"' in done.stderr and "dead-letters" not in done.stderr
    again = site.json("add", "http://a.example:80/x", "a.example:443", "--dataset", "d")
    assert (again["duplicates"], again["invoked"]) == (2, 0)
    assert again["ids"] == ["url:d:http://a.example/x", "domain:d:a.example"]
    site.cli("add", "--type", "domain", "db.madeup", "--dataset", "d")
    stored = {key: each for key, each in site.export().items() if each["dtype"] != "relation"}
    assert set(stored) == {"url:d:http://a.example/x", "domain:d:a.example", "network:d:AS64496", "domain:d:db.madeup",
                           "email:d:sales@b.example", "domain:d:b.example"}
    assert (stored["network:d:AS64496"]["asn"], stored["email:d:sales@b.example"]["user"]) == (64496, "sales")


def test_an_import_is_one_source_and_one_trace_that_why_leads_back_to(site):
    site.run([note("host:default:192.0.2.7", "host", data={"ip": "192.0.2.7"})])
    summary = site.json("import", site.write("report.txt", REPORT))
    assert [summary[key] for key in ("read", "stored", "duplicates", "derived")] == [3, 2, 1, 2]
    stored = site.export()
    ((source_id, source),) = of_type(stored, "source").items()
    assert (source["name"], source["content_hash"]) == ("report.txt", hashlib.sha256(REPORT.encode()).hexdigest())
    assert {target for start, _, target in edges(stored) if start == source_id} == {
        "url:default:http://a.example/x", "host:default:192.0.2.7", "email:default:sales@b.example"}
    assert revision(stored["host:default:192.0.2.7"]) == 1
    (trace,) = site.json("traces")
    assert (trace["root_id"], trace["state"], trace["origin"]) == (source_id, "complete", "import")
    assert set(site.export("--trace", trace["id"])) == set(stored)
    assert lineage(stored["email:default:sales@b.example"])["depth"] == 0
    assert lineage(stored["domain:default:b.example"])["depth"] == 1

    (chain,) = site.json("why", "domain:default:b.example")["chains"]
    assert (chain["root_id"], chain["file"], chain["links"][0]["line"]) == (source_id, "report.txt", 3)
    origins = site.json("why", "host:default:192.0.2.7")["origins"]
    assert [origin.get("rests_on") for origin in origins] == [None, source_id]

    again = site.json("import", site.write("renamed.txt", REPORT))
    assert (again["duplicates"], again["invoked"], site.export()) == (3, 0, stored)
    site.cli("import", "-", "--dataset", "other", stdin=REPORT)
    assert len(site.export("--dtype", "source")) == 2 and site.json("dead-letters") == []


def test_each_indicator_has_budgets_of_its_own(site):
    add_spreader(site)
    roots = [f"root{i}.example" for i in range(4)]
    summary = site.json("import", site.write("roots.txt", " ".join(roots)), "--max-documents", 6, expect=3)
    names = [each["record"] for each in site.export("--dtype", "domain").values()]
    assert [sum(name.endswith("." + root) for name in names) for root in roots] == [6] * 4
    assert set(summary["stops"]) == {"documents"}
    server, (report,) = site.serve(), summary["imports"]
    server.post(f"/traces/{report['trace_id']}/continue", {"max_documents": 9})
    assert server.ended(report["source_id"])["state"] == "truncated"
    assert len(site.export("--dtype", "domain")) == 4 * 10


def test_no_actors_only_stores_and_a_later_import_or_add_expands(site):
    site.actor("seer", on=["new.domain", "new.source"])
    site.cli("import", "--no-actors", site.write("a.txt", "a.example b.example"))
    assert (site.calls("seer"), site.json("traces")[0]["state"]) == ([], "complete")
    site.cli("add", "a.example")
    assert inputs_of(site, "seer") == ["domain:default:a.example"]
    site.cli("import", "a.txt")
    assert [each for each in inputs_of(site, "seer") if "domain" in each] == [
        "domain:default:a.example", "domain:default:b.example"]


def test_the_same_file_again_finishes_what_was_interrupted(site):
    count = 2500 if site.flags else 10_000
    site.actor("held", 'wait_for_file("go")', on=["new.host"], timeout=600)
    site.write("list", "192.0.2.7\n" + "".join(f"{i:031x}a\n" for i in range(count)))
    first = site.start("import", "list")
    wait_for_calls(site, "held")
    first.popen.send_signal(signal.SIGINT)
    assert first.wait() == 130 and "interrupted, in" in first.log
    second = site.start("import", "list")
    wait_for_calls(site, "held", 2)
    second.kill()
    assert site.json("traces")[0]["state"] == "running"
    site.write("go", "")
    assert site.json("import", "list")["traces"] == {"complete": 1}
    assert len(site.export()) == 1 + 2 * (count + 1)


def test_an_import_that_breaks_off_has_a_failed_trace(site):
    rows = "".join(f"host{i}.example,x\n" for i in range(40))
    site.cli("import", site.write("cut.csv", rows + '"never closed,x\n'), expect=1)
    (trace,) = site.json("traces")
    assert (trace["state"], trace["stops"]) == ("failed", {"interrupted": 1})
    assert len(site.export("--dtype", "domain")) == 40


def test_import_over_http(site):
    server = site.serve()
    shown = server.post("/import?dry_run=true", REPORT.encode())
    assert (len(shown["indicators"]), server.list("/documents")) == (3, [])
    report = server.post("/import?dataset=d&name=a.csv&column=ioc", b"ioc,why\nhxxp://a[.]example/,bait\nnothing,x\n")
    assert (report["format"], report["stored"], report["errors"][0]["line"]) == ("csv", 1, 3)
    assert server.ended(report["source_id"])["state"] == "complete"
    assert server.document("domain:d:a.example")
    assert [each["cells"] for each in server.list("/documents", dtype="relation") if "row" in each] == [{"why": "bait"}]
    assert server.request("POST", "/import?format=pdf", b"x").status == 400
    refused = server.request("POST", "/import", b"%PDF-1.7")
    assert refused.status == 422 and "pdftotext" in refused.json["msg"]


def test_a_worker_runs_on_what_is_imported_unless_it_is_only_stored(distributed, outsider):
    distributed.actor("remote", 'emit({"dtype": "answer"})', on=["new.host"], enabled=False)
    server = distributed.serve()
    outsider.worker("remote")
    server.post("/import?no_actors=true", b"192.0.2.1")
    report = server.post("/import", b"192.0.2.2")
    (answer,) = eventually(lambda: server.list("/documents", dtype="answer"))
    assert (lineage(answer)["trace_id"], lineage(answer)["depth"]) == (report["trace_id"], 1)
    assert inputs_of(distributed, "remote") == ["host:default:192.0.2.2"]


def test_the_extractor_is_off_by_default_and_reads_messages_and_posts(embedded):
    embedded.run([note("quiet", "message", content="192.0.2.1")])
    embedded.run([note("m", "message", content="192.0.2.2, CVE-2021-44228"),
                  note("p", "social-media-post", data={"content": "a[.]example"})], "--enable", "indicator-extractor")
    assert edges(embedded.export()) == {
        ("m", "extracted-from", "host:default:192.0.2.2"), ("p", "extracted-from", "domain:default:a.example"),
        ("m", "extracted-from", "vulnerability:default:CVE-2021-44228")}


def test_a_file_name_or_a_hash_is_no_domain_as_a_target(embedded):
    summary = embedded.json("run", "--actor", "domain-enricher", "invoice.pdf", "9e107d9d372bb6826bd81d3542a419d6",
                            "http://intranet/a", "jo[at]a.example", expect=1)
    assert summary["failed"] == 2
    assert set(embedded.export("--dtype", "domain")) == {"domain:default:intranet", "domain:default:a.example"}


def test_an_import_can_be_named_by_its_file(site):
    source = site.json("import", site.write("report.md", "See 192.0.2.7."))
    assert site.json("traces", "show", "report.md")["root_id"] == source["imports"][0]["source_id"]
    site.cli("import", site.write("report.md", "See 192.0.2.8."), "--dataset", "other")
    assert "several imports are named" in site.cli("retract", "report.md", expect=None).stderr
    site.cli("retract", "report.md", "--dataset", "other")
    assert list(site.export("--dtype", "host")) == ["host:default:192.0.2.7"]
    assert "use `starflow import report.md`" in site.cli("add", "report.md").stderr
