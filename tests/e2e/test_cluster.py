"""A cluster of RabbitMQ 4.2 that loses a node, and makes quorum queues unless it is told otherwise."""

import pytest
from cluster import SERVER, Cluster
from harness import eventually
from outsider import Outsider, notes, stored
from samples import inputs_of, note, wait_for_calls
from services import DistributedSite

pytestmark = [pytest.mark.skipif(not SERVER, reason="scripts/check-cluster starts the cluster"), pytest.mark.services]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    made = Cluster(tmp_path_factory.mktemp("cluster"))
    yield made
    made.close()


@pytest.fixture
def site(cluster, tmp_path):
    cluster.start()
    made = DistributedSite(tmp_path, cluster.url(1))
    yield made
    cluster.start()
    made.close()


def serve_on(site, url):
    site.flags[site.flags.index("--amqp") + 1] = url
    return site.serve()


def test_timers_retries_and_leases_outlive_the_node_of_their_holder(cluster, site):
    site.actor("ticker")
    site.actor("held", 'wait_for_file("go")', on=["new.slow"], timeout=600)
    site.actor("flaky", """
        if not os.path.exists(input["_id"]):
            open(input["_id"], "w").close()
            return {"error": "busy", "retry": True}""", on=["new.note"])
    first = serve_on(site, cluster.url(0))
    first.post("/new/target/ticker", {"target": "again", "delay": 1, "recurring": True})
    first.post("/new/document/slow", note("slow", "slow"))
    wait_for_calls(site, "ticker", 2)
    wait_for_calls(site, "held")
    second = serve_on(site, cluster.url(1))

    for step in "lost", "back":
        cluster.kill(0) if step == "lost" else cluster.start()
        wait_for_calls(site, "ticker", len(site.calls("ticker")) + 3)
        eventually(lambda: second.request("POST", "/new/document/note", note(step)).status == 200)
        assert second.ended(step)["state"] == "complete"
        wait_for_calls(site, "held", 2)
    site.write("go", "")
    assert second.ended("slow")["state"] == "complete"
    assert inputs_of(site, "flaky") == ["back", "back", "lost", "lost"]
    for server in first, second:
        eventually(lambda: server.request("GET", "/ready").json == {"status": "ok", "stalls": []})


def test_a_queue_of_the_default_type_drops_nothing_after_many_deliveries(site):
    site.serve().stop()
    outsider = Outsider(site)
    outsider.ingest(*notes(1))
    for _ in range(25):
        assert eventually(lambda: outsider.channel.basic_get("documents.ingest")[0], "a delivery", 10)
        outsider.disconnect()
    assert stored(site.serve(), "note-0")
