"""Quotas and pauses, for every kind of actor."""

import collections
import itertools
import socketserver
import sys
import time

import pytest
from harness import eventually
from loopback import serving
from sources import LOOKUP, away_from_the_hour, described, letters, names, query_of, recipe, reply


@pytest.fixture(autouse=True)
def no_renewal_meanwhile():
    away_from_the_hour(time.time)


def test_a_quota_holds_over_runs_and_the_same_command_takes_the_work_up(site):
    site.actor("paid", on=["new.domain"], quota="3/day", concurrency=2)
    for _ in range(2):
        done = site.cli("add", *names(8), expect=4)
        assert len(site.calls("paid")) == 3
    assert "Waiting  5 steps of paid, until" in done.stdout and "its quota of 3/day is used up" in done.stdout
    assert "Run the same command again then" in done.stderr

    tomorrow = time.strftime("%Y-%m-%dT00:00:00Z", time.gmtime(time.time() + 86400))
    hold = {"reason": "quota", "message": "its quota of 3/day is used up", "until": tomorrow}
    actor = described(site, "paid")
    assert (actor["waiting"], actor["waiting_steps"]) == (hold, 5)
    assert actor["quotas"] == [{"quota": "3/day", "used": 3, "renews": tomorrow}]
    assert f"paid waits until {tomorrow}, with 5 steps" in site.cli("actors").stdout
    trace = site.json("traces", "list", "--state", "running")[0]
    assert trace["waiting"] == [{**hold, "actor": "paid", "steps": 1}]
    assert f"paid: waits until {tomorrow} (its quota of 3/day" in site.cli("traces", "show", trace["id"]).stdout
    site.cli("traces", "wait", trace["id"], expect=4)

    site.config["actors"]["paid"]["quota"] = ["100/day", "7/month"]
    assert site.json("add", *names(8), expect=4)["waiting"][0]["steps"] == 1
    del site.config["actors"]["paid"]["quota"]
    assert site.json("add", *names(8))["state"] == "complete"
    assert sorted(call["input"]["record"] for call in site.calls("paid")) == names(8)


def test_other_work_is_finished_first_and_a_trace_that_shares_waiting_work_waits_too(site):
    site.actor("paid", on=["new.domain"], quota="1/hour")
    site.actor("slow", 'time.sleep(0.3); emit({"dtype": "note"})', on=["new.domain"])
    site.cli("add", "first.test")
    assert site.json("add", "http://example.org/a", expect=4)["derived"] == 2
    summary = site.json("add", "http://example.org/b", expect=4)
    assert (summary["state"], summary["waiting"][0]["actor"]) == ("waiting", "paid")
    site.config["actors"]["paid"]["quota"] = "2/hour"
    site.cli("add", "http://example.org/a", "http://example.org/b")
    assert len(site.calls("paid")) == 2


def test_a_trace_that_waits_can_be_cancelled_and_continued(embedded):
    embedded.actor("paid", on=["new.domain"], quota="1/day", timeout=5)
    embedded.cli("add", "a.test")
    embedded.cli("add", "b.test", expect=4)
    assert embedded.json("traces", "cancel", "b.test")["state"] == "cancelled"
    assert described(embedded, "paid")["waiting_steps"] == 0
    embedded.config["actors"]["paid"]["quota"] = "2/day"
    assert embedded.json("traces", "continue", "b.test")["state"] == "complete"


def test_a_recipe_pays_for_each_page_and_retry_and_goes_on_where_it_was(site, web):
    recipe(site, web, LOOKUP + 'pages = { parameter = "page", number = 1, last = "pages" }')
    faults = [reply({}, 500)]
    web.otherwise = lambda request: faults.pop() if faults else reply(
        {"pages": 5, "found": f"192.0.2.{query_of(request)['page']}"})
    for limit in (2, 4, 6):
        site.config["actors"]["svc"]["quota"] = f"{limit}/day"
        site.cli("add", "example.org", expect=4 if limit < 6 else 0)
        assert len(web.requests) == limit
    assert len(site.export("--dtype", "host")) == 5


def test_a_429_pauses_the_whole_actor_and_costs_no_attempt(site, web):
    recipe(site, web, concurrency=2)
    site.config["retry"]["attempts"] = 1
    web.otherwise = lambda request: (
        reply({}, 429, Retry_After="2") if request.time < web.requests[0].time + 2 else reply({}))
    assert site.json("add", *names(50))["steps"] == 50
    assert len(web.requests) <= 52 and not letters(site)


@pytest.mark.parametrize("header", ["Retry-After", "X-Rate-Limit-Reset-After"])
def test_a_long_pause_holds_over_a_restart(embedded, web, header):
    recipe(embedded, web, concurrency=1)
    web.otherwise = (429, "slow down", {header: "7200"})
    for _ in range(2):
        (hold,) = embedded.json("add", *names(5), expect=4)["waiting"]
    assert (hold["reason"], hold["steps"], len(web.requests)) == ("pause", 5, 1)
    assert "status 429: slow down" in hold["message"]


def test_a_process_asks_for_a_pause(site):
    site.config["retry"]["attempts"] = 1
    site.actor("limited", """
        if not os.path.exists("told"):
            open("told", "w").close()
            emit({"dtype": "note"})
            return {"error": "slow down", "retry": True, "retry_after": 1}
    """, on=["new.domain"])
    summary = site.json("add", *names(10))
    assert (summary["steps"], summary["derived"], summary["failed"]) == (10, 0, 0)
    first, *others = site.calls("limited")
    assert len(others) == 10 and all(call["time"] >= first["time"] + 1 for call in others)


def test_the_python_helper_asks_for_a_pause(embedded):
    embedded.write("limited.py", "from starflow_actor import Retry, run\n"
                                 "def work(step):\n    raise Retry('tomorrow', retry_after=86400)\nrun(work)\n")
    embedded.config["actors"]["limited"] = {"command": [sys.executable, "limited.py"], "on": ["new.domain"]}
    assert embedded.json("add", "example.org", expect=4)["waiting"][0]["message"] == "tomorrow"


def test_a_server_says_what_waits(embedded):
    embedded.config["stall_after"] = 0.2
    embedded.actor("paid", on=["new.domain"], quota="1/day")
    server = embedded.serve()
    for name in names(3):
        server.post("/new/document/domain", {"record": name})
    (stall,) = eventually(lambda: server.get("/ready")["stalls"])
    assert stall["cause"] == "quota_or_pause" and "1/day is used up" in stall["why"]
    assert b'cause="quota_or_pause"' in server.request("GET", "/metrics").body
    (actor,) = (actor for actor in server.get("/actors")["actors"] if actor["name"] == "paid")
    assert actor["waiting"]["reason"] == "quota"


@pytest.mark.parametrize("settings, cause", [
    ({"quota": "500"}, "500/day"), ({"quota": 500}, "500/day"), ({"quota": "0/day"}, "500/day"),
    ({"quota": "5/week"}, "minute, hour, day or month"), ({"cache": "1d"}, "only for recipes"),
    ({"proxy": "http://127.0.0.1:1"}, "does not make this actor's requests"), ({"contacts": "all"}, "third-party"),
    ({"max_tlp": "blue"}, "amber")])
def test_a_wrong_setting_is_named(embedded, settings, cause):
    embedded.actor("own", **settings)
    assert cause in embedded.cli("actors", expect=2).stderr


@pytest.mark.parametrize("setting", [{"quota": "5/day"}, {"cache": "1d"}])
def test_a_worker_refuses_what_needs_a_store(embedded, web, setting):
    recipe(embedded, web, **setting)
    stderr = embedded.cli("worker", "--actor", "svc", "--amqp", "amqp://127.0.0.1:1", expect=2).stderr
    assert f"`{next(iter(setting))}`" in stderr and "has none" in stderr


def test_a_worker_pauses_too(distributed, outsider, web):
    recipe(distributed, web, enabled=False, concurrency=1)
    distributed.config["retry"]["attempts"] = 1
    web.otherwise = lambda request: reply({}, 429, Retry_After="1") if len(web.requests) == 1 else reply(
        {"found": f"192.0.2.{len(web.requests)}"})
    outsider.worker("svc")
    server = distributed.serve()
    for name in names(5):
        server.post("/new/document/domain", {"record": name})
    eventually(lambda: len(server.list("/documents", dtype="host")) == 5)
    assert len(web.requests) == 6 and web.requests[1].time >= web.requests[0].time + 1
    assert not server.list("/dead-letters")


def test_two_servers_that_are_killed_never_exceed_a_quota_and_finish_once_it_renews(distributed, web):
    recipe(distributed, web, quota="24/minute", concurrency=2)
    minutes = collections.Counter()

    def answer(request):
        minutes[time.time() // 60] += 1
        time.sleep(0.2)
        return reply({"found": f"192.0.2.{request.path.split('.')[0][7:]}"})
    web.otherwise = answer
    servers = [distributed.serve() for _ in range(2)]
    eventually(lambda: time.time() % 60 < 48)
    for number, name in enumerate(names(32)):
        servers[number % 2].post("/new/document/domain", {"record": name})
    for place, requests in enumerate((6, 14)):
        eventually(lambda: len(web.requests) >= requests)
        servers[place].kill()
        servers[place] = distributed.serve()
    eventually(lambda: len(servers[0].list("/documents", dtype="host")) == 32, timeout=200)
    assert max(minutes.values()) <= 24 and len(minutes) > 1
    assert not servers[0].list("/dead-letters")


def test_a_connection_that_closes_does_not_send_a_request_twice_for_one_charge(embedded, web):
    received = []

    class Hanger(socketserver.StreamRequestHandler):
        def handle(self):
            for answer in (b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}", b""):
                head = list(itertools.takewhile(bytes.strip, self.rfile))
                received.extend(head[:1])
                self.wfile.write(answer)

    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Hanger)
    with serving(server):
        recipe(embedded, web, quota="5/day", concurrency=1,
               options={"base_url": f"http://127.0.0.1:{server.server_address[1]}"})
        embedded.cli("add", *names(9), expect=4)
    assert len(received) == 5
