"""The operator's commands, each beside a server and without one."""

import re

import pytest
from harness import eventually

FRAGILE = """
    say(event={"eventType": "tried", "details": "line one\\n\\x1b[31mline two"})
    if not os.path.exists("mended"):
        return {"error": "out of order", "retry": False}
    emit({"_id": "result", "dtype": "finding"})
    """


@pytest.fixture(params=[True, False], ids=["served", "alone"])
def served(request):
    return request.param


def table(done):
    """The rows of a command's table, cut where its headings start."""
    heading, *lines = done.stdout.splitlines()
    starts = [word.start() for word in re.finditer(r"\S+", heading)]
    return [{title: line[start:end].strip() for title, start, end in zip(heading.split(), starts, starts[1:] + [None])}
            for line in lines]


def test_targets_are_added_listed_and_stopped(embedded, served):
    embedded.actor("probe")
    server = embedded.serve() if served else None
    add = ["targets", "add", "--actor", "probe", "--dataset", "demo"]
    hourly = embedded.cli(*add, "--every", "1h", "a.test").stdout.strip()
    (once,) = embedded.json(*add, "b.test")
    assert embedded.json(*add, "--every", 3600, "a.test")[0]["_id"] == hourly

    rows = {row["ID"]: (row["TARGET"], row["EVERY"], bool(row["NEXT"])) for row in table(embedded.cli("targets"))}
    assert rows == {hourly: ("a.test", "1h", True), once["_id"]: ("b.test", "once", False)}
    assert {target["delay"] for target in embedded.json("targets", "list", "--actor", "probe")} == {0, 3600}
    assert embedded.json("targets", "list", "--actor", "another") == []

    assert hourly in embedded.cli("targets", "stop", hourly).stdout
    assert [target["recurring"] for target in embedded.json("targets")] == [False, False]
    assert "not a recurring target" in embedded.cli("targets", "stop", once["_id"], expect=1).stderr
    server = server or embedded.serve()
    assert [server.ended(name)["state"] for name in rows] == ["complete"] * 2
    assert (len(embedded.calls("probe")), server.list("/schedules")) == (2, [])


def test_a_permanent_failure_is_one_dead_letter_that_replays_once_mended(site, served):
    site.actor("fragile", FRAGILE, on=["new.note"])
    server = site.serve() if served else None
    site.run([{"_id": "n", "dtype": "note"}], expect=1)
    (letter,) = site.json("dead-letters")
    assert (letter["reason"], len(site.calls("fragile"))) == ("failed", 1)
    (row,) = table(site.cli("dead-letters", "list"))
    assert row["ID"] == letter["id"] and "fragile" in row["MESSAGE"] and "out of order" in row["MESSAGE"]
    assert site.json("dead-letters", "show", letter["id"]) == letter
    assert letter["body"] in site.cli("dead-letters", "show", letter["id"]).stdout

    site.write("mended", "")
    site.cli("dead-letters", "replay", letter["id"])
    if site.flags and not server:
        # On RabbitMQ the command only queues the step.
        server = site.serve()
    if server:
        assert server.ended("n")["state"] == "complete"
    assert "result" in site.export()
    assert site.cli("dead-letters").stdout == "No dead letters.\n"


def test_a_conflict_is_replayed_as_an_update_and_a_letter_dropped(embedded, served):
    if served:
        embedded.serve()
    embedded.run([{"_id": "n", "dtype": "note", "text": text} for text in ("old", "new")] + [{"_id": "m"}], expect=1)
    letters = {letter["reason"]: letter["id"] for letter in embedded.json("dead-letters")}
    assert "as an update" in embedded.cli("dead-letters", "replay", letters["conflict"], expect=1).stderr
    assert embedded.export()["n"]["text"] == "old"
    assert embedded.json("dead-letters", "replay", letters["conflict"], "--as-update")[0]["outcome"] == "updated"
    assert embedded.export()["n"]["text"] == "new"

    embedded.cli("dead-letters", "drop", expect=2)
    assert embedded.cli("dead-letters", "drop", "--all").stdout == f"{letters['invalid']} dropped\n"
    assert letters["invalid"] in embedded.cli("dead-letters", "show", letters["invalid"], expect=1).stderr
    assert embedded.json("dead-letters") == []


def test_events_and_actors_are_listed(embedded, served):
    embedded.actor("fragile", FRAGILE, on=["new.note"], concurrency=3, options={"token": "hush"})
    embedded.write("mended", "")
    if served:
        embedded.serve()
    embedded.run([{"_id": "n", "dtype": "note"}])
    (event,) = embedded.json("events", "--actor", "fragile", "--type", "tried")
    assert event["sourceId"] == "n" and event in embedded.json("events", "--trace", event["traceId"])
    assert embedded.json("events", "--actor", "another") == []
    (row,) = table(embedded.cli("events", "--type", "tried", "--since", "1h"))
    assert (row["ACTOR"], row["SOURCE"], row["DETAILS"]) == ("fragile", "n", "line one  [31mline two")

    rows = {row["NAME"]: row for row in table(embedded.cli("actors"))}
    assert (rows["fragile"]["CONCURRENCY"], rows["fragile"]["TAKES"]) == ("3", "targets, new.note")
    actors = embedded.json("actors")
    assert {actor["name"] for actor in actors if actor["enabled"]} == {"url-extractor", "domain-enricher", "fragile"}
    assert "hush" not in str(actors)


def test_a_command_takes_the_settings_of_the_server_beside_it_unless_given_its_own(embedded):
    embedded.actor("probe")
    server = embedded.serve()
    add = ["targets", "add", "--actor", "probe", "a.test"]
    embedded.cli(*add, bare=True)
    eventually(lambda: embedded.calls("probe"))
    assert "probe" in embedded.cli(*add, "--config", embedded.write("empty.toml", ""), bare=True, expect=2).stderr
    server.kill()
    assert "probe" in embedded.cli(*add, bare=True, expect=2).stderr


def test_a_command_that_reads_makes_no_data_folder(embedded):
    for command in ("targets", "events", "dead-letters", "export"):
        assert "--data" in embedded.cli(command, expect=2).stderr
    assert embedded.json("actors")
    assert not (embedded.folder / "starflow-data").exists()
