"""/metrics, read by Prometheus's own parser, and --log-json."""

from datetime import datetime

from harness import eventually, json_lines
from prometheus_client.parser import text_string_to_metric_families


def scrape(server):
    """Each value by its name and its labels' values."""
    families = text_string_to_metric_families(server.request("GET", "/metrics").body.decode())
    samples = [sample for family in families for sample in family.samples]
    assert all(sample.name.startswith("starflow_") for sample in samples)
    return {(s.name.removeprefix("starflow_"), *(s.labels[key] for key in sorted(s.labels))): s.value for s in samples}


def test_metrics_count_what_happened_and_users_add_no_series(site):
    site.config["retry"]["attempts"] = 2
    site.actor("flaky", 'time.sleep(0.02); return {"error": "later", "retry": True}', on=["new.note"])
    server = site.serve("--max-depth", 1)
    before = scrape(server)
    server.post("/documents/bulk", [{"_id": "n", "dtype": "note"},
                                    {"_id": "m", "dtype": "message", "content": "http://a.test/"}])
    server.post("/new/document/note", {"_id": "n"})
    server.post("/new/target/stranger", {"_id": "t", "target": "a.test"})
    for root in "nmt":
        server.ended(root)

    after = scrape(server)
    assert after.keys() == before.keys()
    assert {key: value for key, value in after.items() if key[0].endswith("_total") and value} == {
        ("ingested_total", "stored"): 5, ("ingested_total", "duplicate"): 1, ("stops_total", "depth"): 1,
        ("steps_total", "url-extractor", "done"): 1,
        ("steps_total", "flaky", "retry"): 1, ("steps_total", "flaky", "failed"): 1,
        ("steps_total", "(other)", "retry"): 1, ("steps_total", "(other)", "failed"): 1,
        ("dead_letters_total", "failed"): 1, ("dead_letters_total", "unroutable"): 1}
    assert after["step_seconds_count", "flaky"] == 2 and after["step_seconds_sum", "flaky"] >= 0.04
    assert all(after["stage_seconds_count", stage] for stage in ("ingest", "begin", "commit", "timers"))
    assert after["ready", "store"] == after["ready", "bus"] == 1


def test_the_backlog_of_a_stalled_actor_shows_and_drains(embedded):
    embedded.actor("stalled", 'wait_for_file("go")', on=["new.note"], concurrency=1)
    server = embedded.serve()
    server.post("/documents/bulk", [{"dtype": "note", "n": n} for n in range(50)])
    assert 45 <= scrape(server)["backlog", "starflow.steps.stalled"] <= 50
    embedded.write("go", "")
    eventually(lambda: scrape(server)["backlog", "starflow.steps.stalled"] == 0)


def test_json_logs_have_trace_ids_and_no_bodies(embedded):
    embedded.config["retry"]["attempts"] = 2
    embedded.actor("flaky", r"""
        sys.stderr.buffer.write(b'noise "\xff\\\n')
        sys.stderr.flush()
        return {"error": 'a "quoted"\nreason', "retry": True}
        """, on=["new.note"])
    server = embedded.serve("--log-json", "--verbose")
    server.post("/new/document/note", {"_id": "n", "text": "private words"})
    trace = server.ended("n")["id"]
    assert server.stop() == 0

    lines = json_lines(server.log)
    assert all(datetime.fromisoformat(line["time"]) and line["msg"] for line in lines)
    assert [(line["level"], line["trace_id"]) for line in lines if "trace_id" in line] == [
        ("warning", trace), ("error", trace)]
    assert 'flaky: noise "\ufffd\\' in [line["msg"] for line in lines]
    assert "private words" not in server.log

    (failure,) = json_lines(embedded.cli("serve", "--log-json", "--listen", "nowhere", expect=2).stderr)
    assert failure["level"] == "error" and "--listen" in failure["msg"]
