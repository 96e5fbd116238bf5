"""Listing datasets, and erasing one."""

import json
import os
import pty

from samples import add_walker, node, note, walked
from services import DistributedSite
from stores import bookkeeping, sighting_records


def test_a_dataset_is_erased_with_all_that_is_known_of_it(site):
    add_walker(site, {"r": ["a"], "secret": ["secret-child", "secret-bad", "secret-broken"]})
    site.run([node("r")])
    kept, records, sightings = site.export(), bookkeeping(site), sighting_records(site)

    site.write("fail-secret-broken", "")
    root = note("secret", "node", name="secret", dataset="case 7")
    site.run([root, root], expect=1)
    site.cli("tag", "secret", "--add", "t")
    site.cli("retract", "node:case 7:secret-bad")
    site.cli("targets", "add", "--actor", "walker", "secret", "--every", "1h", "--dataset", "case 7")
    assert [(each["name"], each["documents"], each["relations"]) for each in site.json("datasets")] == [
        ("case 7", 4, 2), ("default", 2, 1)]

    assert "add --yes" in site.cli("datasets", "delete", "case 7", expect=2).stderr
    assert site.json("datasets", "delete", "case 7", "--yes") == {
        "name": "case 7", "documents": 6, "traces": 2, "dead_letters": 1, "retractions": 1}
    assert (site.export(), bookkeeping(site), sighting_records(site)) == (kept, records, sightings)
    assert site.json("search", "secret") == site.json("dead-letters") == site.json("retractions") == []
    assert "secret" not in json.dumps(site.json("events"))
    assert "no dataset" in site.cli("datasets", "delete", "case 7", "--yes", expect=1).stderr
    if not isinstance(site, DistributedSite):
        site.cli("compact")
        assert not [path for path in (site.folder / "starflow-data").glob("*.*") if b"secret" in path.read_bytes()]

    site.run([root], expect=1)
    assert walked(site).count("secret-bad") == 2


def test_erasing_asks_first_on_a_terminal(embedded):
    embedded.run([note("n")])
    for answer, code, left in ("n", 1, ["n"]), ("y", 0, []):
        keyboard, terminal = pty.openpty()
        process = embedded.start("datasets", "delete", "default", stdin=terminal)
        process.wait_for_log("with 1 document, for good")
        os.write(keyboard, f"{answer}\n".encode())
        assert process.wait() == code and list(embedded.export()) == left
        for end in keyboard, terminal:
            os.close(end)


def test_datasets_are_paged_and_erased_by_http(embedded):
    names = ["a", "b ~/%", "é"]
    embedded.run([note(name, dataset=name) for name in names])
    server = embedded.serve()
    assert [each["name"] for each in server.list("/datasets", limit=1)] == names
    assert server.call("DELETE", "/datasets/%C3%A9")["documents"] == 1
    assert len(server.list("/datasets")) == 2


def test_a_retraction_that_reached_another_dataset_can_still_be_restored(embedded):
    embedded.actor("crosser", 'emit({"_id": "b", "dtype": "thing", "dataset": "other"})', on=["new.note"])
    embedded.run([note("a")])
    done = embedded.json("retract", "a")
    embedded.cli("datasets", "delete", "default", "--yes")
    embedded.cli("restore", done["id"])
    assert "b" in embedded.export() and "a" not in embedded.export()
