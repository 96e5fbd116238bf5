"""The console's pages for traces, events, actors, schedules and dead letters."""

import pytest
from harness import eventually
from samples import note
from selenium.webdriver.common.keys import Keys

pytestmark = pytest.mark.large
FAILS_UNTIL_MENDED = """
    if not os.path.exists("mended"):
        return {"error": "the registry is down", "retry": False}
    """


def add_conflicts(server, count):
    for colour in ("old", "new"):
        server.post("/documents/bulk", [note(f"c{n}", "thing", colour=colour) for n in range(count)])


def overwritten(server):
    return [each["_id"] for each in server.list("/documents", dtype="thing") if each["colour"] == "new"]


def test_traces_are_found_by_root_and_state_and_events_by_a_short_id(site, page):
    site.actor("probe", """
        say(event={"eventType": "looked", "details": input["target"]})
        if "bad" in input["target"]:
            return {"error": "no", "retry": False}
        """)
    server = site.serve()
    traces = {name: server.ended(server.post("/new/target/probe", {"target": f"{name}.example.org"})["_id"])["id"]
              for name in ("good", "bad", "other")}
    page.open(server, "traces")
    page.has("tbody tr", 3)
    page.choose("state", "failed")
    page.has("tbody tr", 1)
    page.sees("bad.example.org", within="tbody")
    page.choose("state", "")
    for text, name in (("GOOD[.]example.org", "good"), (traces["other"][:8], "other")):
        page.fill("q", text + Keys.ENTER, within="main")
        page.has("tbody tr", 1)
        page.sees(f"{name}.example.org", within="tbody")

    page.click("Events")
    page.sees(traces["good"][:8], "other.example.org", within="tbody")
    page.fill("trace", traces["good"][:8] + Keys.ENTER)
    page.has("tbody tr", 1)
    page.sees("good.example.org", within="tbody")


def test_a_schedule_is_compared_changed_and_stopped(site, page):
    site.actor("watcher", """
        first = not os.path.exists("fired")
        open("fired", "w").close()
        emit({"dtype": "node", "name": "stays", "owner": "Old Owner" if first else "New Owner"}, key="stays")
        name = "went" if first else "came"
        emit({"dtype": "node", "name": name}, key=name)
        """)
    server = site.serve()
    server.post("/new/target/watcher", {"_id": "watch", "target": "t", "recurring": True, "delay": 3600})
    first = server.ended("watch")["id"]
    page.open(server, "schedules")
    page.click("Changes")
    page.sees("This is the first firing")
    page.back()
    page.click("Change")
    page.choose("unit", "1")
    page.confirm("Save")
    eventually(lambda: len(server.list("/traces", root="watch", state="complete")) > 1)
    page.sees("1 s", within="tbody")
    page.click("Stop")
    page.confirm("Stop")
    page.sees("Nothing is scheduled")
    assert server.document("watch")["recurring"] is False

    page.open(server, "trace", id=server.ended("watch")["id"])
    page.click("Changes")
    page.choose("before", first)
    page.sees("Old Owner → New Owner", "APPEARED (1)", "came", "GONE (1)", "went", "RELATIONS THAT WENT (1)")


def test_actors_show_their_terms_and_rerun(embedded, page):
    embedded.run([note(name) for name in "abc"])
    embedded.actor("metered", on=["new.note"], quota="2/month", contacts="third-party")
    embedded.config["actors"]["virustotal"] = {"enabled": False}
    page.open(embedded.serve(), "actors")
    page.sees("needs STARFLOW_KEY_VIRUSTOTAL", within="[data-key=virustotal]")
    page.sees("contacts the subject", within="[data-key=dns-resolver]")
    page.click("Rerun", within="//tr[@data-key='metered']")
    page.sees("It would run on 3 documents", within="dialog")
    assert not embedded.calls("metered")
    page.confirm("Rerun")
    page.sees("Run of metered", "metered waits")
    page.click("Actors")
    page.sees("contacts a third party", "used 2 of 2/month", "paused", "1 step waiting", within="[data-key=metered]")


def test_no_click_hits_a_row_that_has_moved_under_the_pointer(embedded, page):
    server = embedded.serve()
    add_conflicts(server, 4)
    page.open(server, "dead-letters")
    page.has("tbody tr", 4)
    place = page.place_of("tbody .action")
    page.click_at(*place)
    page.has("tbody tr", 3)
    page.click_at(*place, clicks=2)
    page.click("View")
    page.confirm("Close")
    assert len(overwritten(server)) == 1

    page.devtools("Input.dispatchMouseEvent", type="mouseMoved", x=place[0], y=place[1])
    for colour in ("old", "new"):
        server.post("/new/document/thing", note("latecomer", "thing", colour=colour))
    page.sees("latecomer", within="tbody tr:first-child")
    page.click_at(*place)
    page.sees("that click did nothing")
    assert len(overwritten(server)) == 1

    page.script("document.querySelector('tbody .action').focus()")
    page.press(Keys.ENTER)
    page.has("tbody tr", 3)
    page.press(Keys.ENTER)
    page.tab_to("View")
    page.press(Keys.ENTER)
    page.has("dialog", 1)
    assert len(overwritten(server)) == 2


def test_a_replay_says_how_it_ended_and_failed_counts_what_is_outstanding(site, page):
    def failed_count():
        page.click("Actors")
        return eventually(lambda: page.text("[data-key=flaky] td:nth-child(8)"))

    site.actor("flaky", FAILS_UNTIL_MENDED, on=["new.note"])
    server = site.serve()
    server.post("/documents/bulk", [note(name) for name in "abc"])
    for name in "abc":
        server.ended(name)
    page.open(server, "dead-letters")
    page.click("Replay")
    page.sees("The replay failed again: ", "the registry is down", within=".notice.failed")
    page.lacks(".notice.done")
    assert failed_count() == "3"

    page.click("3", within="//tr[@data-key='flaky']")
    page.click("Drop")
    page.confirm("Drop")
    page.has("tbody tr", 2)
    assert failed_count() == "2"
    site.write("mended", "")
    page.back()
    page.click("Replay all")
    page.confirm("Replay")
    page.sees("All 2 replays succeeded")
    assert failed_count() == "0"


def test_dead_letters_are_filtered_paged_and_dealt_with_together(embedded, page):
    embedded.actor("flaky", FAILS_UNTIL_MENDED, on=["new.note"])
    server = embedded.serve()
    server.post("/new/document/note", note("a"))
    server.ended("a")
    add_conflicts(server, 120)
    page.open(server, "dead-letters")
    page.sees("121 dead letters")
    page.fill("actor", "flaky" + Keys.ENTER)
    page.has("tbody tr", 1)
    page.back()
    page.has("tbody tr", 50)
    page.click("Next page")
    eventually(lambda: "after=" in page.driver.current_url and page.count(".pager button:enabled") == 2)
    page.click("Next page")
    page.has("tbody tr", 21)
    for letter in server.list("/dead-letters")[100:]:
        server.call("DELETE", f"/dead-letters/{letter['id']}")
    page.has("tbody tr", 50)

    server.post("/new/document/note", note("b"))
    server.ended("b")
    page.choose("reason", "conflict")
    page.click("Replay all")
    page.confirm("Replay")
    page.sees("100 of 100 replays failed again")
    page.click("Replay all")
    page.has("dialog input[name=update]", 1)
    page.script("document.querySelector('input[name=update]').click()")
    page.confirm("Replay")
    page.sees("Replayed 100 dead letters", "None of these")
    assert len(overwritten(server)) == 100
    page.choose("reason", "")
    page.click("Drop all")
    page.sees("Drop 1 dead letter?")
    page.confirm("Drop")
    page.sees("No dead letters")


def test_a_replay_that_does_not_run_is_no_success(embedded, page):
    embedded.actor("flaky", FAILS_UNTIL_MENDED, on=["new.note"])
    server = embedded.serve()
    server.post("/new/document/note", note("a"))
    server.ended("a")
    server.post("/retractions", {"values": ["a"]})
    page.open(server, "dead-letters")
    page.click("Replay")
    page.sees("The replay did not run", "retracted", within=".notice.failed")


def test_what_comes_after_a_dialog_has_opened_is_spared(embedded, page):
    server = embedded.serve()
    add_conflicts(server, 1)
    page.open(server, "dead-letters")
    page.click("Drop all")
    page.sees("Drop 1 dead letter?")
    server.post("/documents/bulk", [note("late", "thing", colour=colour) for colour in ("old", "new")])
    page.confirm("Drop")
    assert ["late" in each["message"] for each in server.list("/dead-letters")] == [True]

    page.open(server, "documents", q="old", dtype="thing")
    page.sees("All 2")
    page.click("Retract")
    page.sees("2 documents would go")
    server.post("/documents/bulk", [note("later", "thing", colour="old")])
    page.click("Retract", within="//dialog")
    page.sees("now finds more", within="dialog")
    assert server.list("/retractions") == []
