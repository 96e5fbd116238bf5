"""The recipe format: requests, pages, outputs, guards, keys, the cache and the proxy."""

import json
import os
import socket
import socketserver
import threading
import time
import urllib.parse

import pytest
from harness import eventually
from loopback import serving
from sources import (KEY, LOOKUP, away_from_the_hour, described, events, letters, links, names, query_of, recipe,
                     reply)

KEYED = LOOKUP + 'headers = { X-Key = "{key}" }'
WITH_KEY = {"STARFLOW_KEY_SVC": KEY}


def test_values_become_indicators_fields_and_documents(site, web):
    recipe(site, web, """
        takes = ["domain"]
        get = "/{value}"
        indicators = [{ to = "names", predicate = "has-subdomain" },
                      { each = "dns[]", from = "name", to = "ip", predicate = "resolves-to" },
                      { to = "systems", format = "AS{item}", predicate = "related-to" },
                      { from = "notes", as = ["email"], predicate = "related-to" }]
        fields = { score = "score", svc = { tags = "tags[].name", absent = "no.such" } }
        documents = [{ each = "cases[]", dtype = "case", key = "id", fields = { name = "title" } }]
    """)
    web.pages["/example.org"] = reply({
        "names": ["*.WWW.example.org.", "www.example.org\nexample.org", "other[.]test", "NXDOMAIN", None],
        "dns": [{"name": "example.org", "ip": "192.0.2.1:443"}, {"name": "www.example.org", "ip": "2001:DB8::0:1"}],
        "systems": [64496], "notes": "ask Ops@example.net, at https://example.net/", "score": 0.5,
        "tags": [{"name": "a"}, {"name": "b"}, {"name": "a"}], "cases": [{"id": 7, "title": "Seven"}]})
    site.cli("add", "Example.ORG")
    stored = site.export()
    assert links(stored) == {
        ("example.org", "has-subdomain", "www.example.org"), ("example.org", "related-to", "other.test"),
        ("example.org", "resolves-to", "192.0.2.1"), ("www.example.org", "resolves-to", "2001:db8::1"),
        ("example.org", "related-to", "AS64496"), ("ops@example.net", "related-to", "example.org")}
    domain = stored["domain:default:example.org"]
    assert (domain["score"], domain["svc"]) == (0.5, {"tags": ["a", "b"]})
    assert stored["case:default:7"]["name"] == "Seven"
    assert events(site, "not-taken") == ['1 of the values cannot be used, such as "NXDOMAIN"']
    assert web.paths() == ["/example.org"]


def test_findings_hang_from_the_value_that_a_target_spells(embedded, web):
    recipe(embedded, web, LOOKUP + 'fields.score = "score"')
    web.otherwise = reply({"found": ["192.0.2.1"], "score": 3})
    embedded.cli("run", "--actor", "svc", "example[.]org")
    stored = embedded.export()
    assert links(stored) == {("example.org", "related-to", "192.0.2.1")}
    assert stored["domain:default:example.org"]["score"] == 3
    assert len(web.requests) == 1
    embedded.cli("run", "--actor", "svc", "192.0.2.1", expect=1)
    assert "none of what it takes: domain" in letters(embedded)[0]


def test_a_document_of_another_generation_gets_its_fields_under_extensions(embedded, web):
    recipe(embedded, web, LOOKUP + 'fields.score = "score"')
    web.otherwise = reply({"score": 3})
    embedded.run([{"_id": "d", "dtype": "domain", "schema_version": "0.9.0", "data": {"domain": "example.org"}}])
    stored = embedded.export()["d"]
    assert stored["extensions"]["score"] == 3 and "score" not in stored


def test_fields_are_escaped_for_where_they_stand(embedded, web):
    recipe(embedded, web, """
        takes = ["user"]
        [[request]]
        get = "/a/{name}?q={name}&end=1"
        [[request]]
        post = "/form"
        form = { who = "<{name}>", count = 2 }
        [[request]]
        post = "/json"
        json = { filter = { who = ["{name}"] }, all = true }
        headers = { X-Who = "{name}" }
    """)
    web.otherwise = reply({})
    name = 'a/../b?c#d&e=f "g" \\ %41 {key} é+'
    embedded.run([{"dtype": "user", "name": name}])
    get, form, posted = web.requests
    assert urllib.parse.unquote(get.path.split("?")[0].split("/", 2)[2]) == name and get.path.count("/") == 2
    assert query_of(get) == {"q": name, "end": "1"}
    assert dict(urllib.parse.parse_qsl(form.body)) == {"who": f"<{name}>", "count": "2"}
    assert json.loads(posted.body) == {"filter": {"who": [name]}, "all": True}
    assert posted.headers["Content-Type"] == "application/json"

    web.requests.clear()
    embedded.run([{"dtype": "user", "name": ".."}, {"dtype": "user", "name": "x\r\nX-Evil: 1"}, {"dtype": "user"}],
                 expect=1)
    assert not any("X-Evil" in request.headers for request in web.requests)
    causes = " ".join(letters(embedded))
    assert all(cause in causes for cause in ["part of a path", "line break", '"name" is missing'])


def numbered(request, total=3):
    page = int(query_of(request).get("page") or json.loads(request.body or "{}").get("page") or 1)
    return page, {"found": [f"p{page}.example.net"] if page <= total else []}


def by_number(request):
    return reply({**numbered(request)[1], "pages": "3"})


def by_cursor(request):
    page, content = numbered(request)
    return reply({**content, "next": page + 1 if page < 3 else None})


def by_link(request):
    page, content = numbered(request)
    return reply({**content, "next": f"more?page={page + 1}" if page < 3 else ""})


def by_header(request):
    page, content = numbered(request)
    return reply(content, Link='</first>; rel="first"' + f', </x?page={page + 1}>; rel="next"' * (page < 3))


@pytest.mark.parametrize("pages, answer, requests", [
    ('{ parameter = "page", number = 1, last = "pages" }', by_number, 3),
    ('{ parameter = "page", number = 1, items = "found[]" }', by_number, 4),
    ('{ parameter = "page", cursor = "next" }', by_cursor, 3),
    ('{ link = "next" }', by_link, 3),
    ("{ link = true }", by_header, 3)])
def test_pages(embedded, web, pages, answer, requests):
    recipe(embedded, web, KEYED + f"\npages = {pages}")
    web.otherwise = answer
    embedded.cli("add", "example.org", env=WITH_KEY)
    assert {target for _, _, target in links(embedded.export())} == {f"p{n}.example.net" for n in (1, 2, 3)}
    assert [request.headers["X-Key"] for request in web.requests] == [KEY] * requests


def test_a_cursor_may_go_into_the_body(embedded, web):
    recipe(embedded, web, LOOKUP.replace("get", "post") + 'json.page = "{page}"\npages.cursor = "next"')
    web.otherwise = by_cursor
    embedded.cli("add", "example.org")
    assert [json.loads(request.body) for request in web.requests] == [{}, {"page": "2"}, {"page": "3"}]


def test_paging_always_ends(embedded, web):
    recipe(embedded, web, LOOKUP + 'pages = { parameter = "page", cursor = "next" }', options={"max_pages": 5})
    web.otherwise = lambda request: reply({"next": 1 if "round" in request.path else numbered(request)[0] + 1})
    embedded.cli("add", "round.example.org", "endless.example.org")
    assert sorted(path.split(".")[0] for path in web.paths()) == ["/look/endless"] * 5 + ["/look/round"] * 2
    assert events(embedded, "pages-left") == ["it has more than the 5 pages that the option max_pages allows"]


def test_pages_past_max_fanout_are_not_paid_for(embedded, web):
    recipe(embedded, web, LOOKUP + 'pages = { parameter = "page", number = 1, items = "found[]" }')
    web.otherwise = lambda request: reply(numbered(request, 40)[1])
    assert embedded.json("add", "example.org", "--max-fanout", 2, expect=3)["derived"] == 2
    assert len(web.requests) == 3


def test_what_each_kind_of_reply_comes_to(embedded, web):
    recipe(embedded, web, LOOKUP + """
        nothing = { status = 404, field = "state", equals = "none" }
        ok = { field = "state", equals = ["ok", "fine"] }
    """, options={"max_reply_bytes": 1000}, timeout=0.5)
    embedded.config["retry"]["attempts"] = 2
    answers = {"absent": (404, "<html>"), "none": reply({"state": "none", "found": "192.0.2.9"}),
               "empty": (204, ""), "fine": (200, '\ufeff{"state": "fine", "found": "192.0.2.1"}'),
               "error": reply({"state": "illegal"}), "bad": (400, "no good"), "down": (502, "<html>"),
               "html": (200, "<html>"), "huge": reply({"state": "ok", "found": "x" * 1000}), "slow": web.never}
    web.pages = {f"/look/{name}.test": answer for name, answer in answers.items()}
    embedded.cli("add", *(f"{name}.test" for name in answers), expect=1)
    assert links(embedded.export()) == {("fine.test", "related-to", "192.0.2.1")}
    found = {message.split(":")[2].split(".")[0]: message for message in letters(embedded)}
    causes = {"error": ("illegal", 1), "bad": ("status 400: no good", 1), "huge": ("max_reply_bytes", 1),
              "down": ("status 502", 2), "html": ("cannot be read as JSON", 2), "slow": ("Timeout", 2)}
    assert found.keys() == causes.keys()
    for name, (cause, tries) in causes.items():
        assert cause in found[name] and web.paths().count(f"/look/{name}.test") == tries


def test_a_page_that_fails_does_not_cost_the_pages_before_it(site, web):
    recipe(site, web, LOOKUP + 'pages = { parameter = "page", cursor = "next" }')
    faults = [reply({}, 500), reply({}, 429, Retry_After="1")]
    web.otherwise = lambda request: faults.pop() if faults and "page=3" in request.path else by_cursor(request)
    assert site.json("add", "example.org")["derived"] == 3
    assert [query_of(request).get("page") for request in web.requests] == [None, "2", "3", "3", "3"]


def test_a_redirect_or_a_cursor_that_has_gone_bad_is_not_kept(embedded, web):
    recipe(embedded, web, LOOKUP + 'pages = { parameter = "page", cursor = "next" }', cache="7d", quota="3/month")
    answers = [(302, "", {"Location": "/maintenance"}), (200, "<html>"), reply({"next": "old"}),
               (400, "expired"), reply({"next": "new"}), reply({"found": "192.0.2.1"})]
    web.otherwise = lambda request: answers.pop(0)
    embedded.cli("add", "a.test", expect=4)
    del embedded.config["actors"]["svc"]["quota"]
    assert embedded.json("add", "a.test")["derived"] == 1
    assert [path.removeprefix("/look/a.test") for path in web.paths()] == [
        "", "/maintenance", "", "?page=old", "", "?page=new"]


def test_two_long_lists_are_not_paired(embedded, web):
    recipe(embedded, web, LOOKUP.replace("{ to", '{ from = "names", to'))
    web.otherwise = reply({"names": names(200), "found": [f"192.0.2.{number}" for number in range(200)]})
    embedded.cli("add", "example.org")
    assert len(links(embedded.export())) == 400


def test_scope_holds_for_the_subject_and_not_for_the_service(embedded, web):
    recipe(embedded, web)
    web.otherwise = reply({})
    summary = embedded.json("add", "a.example.org", "example.net", "--allow", "example.org", "--deny", "127.0.0.0/8")
    assert summary["stops"] == {"scope": 1} and web.paths() == ["/look/a.example.org"]


def test_a_host_that_comes_from_a_field_is_held_against_the_scope(embedded, web, other):
    embedded.write("own.toml", f'takes = ["host"]\nget = "http://{{value}}:{web.port}/"')
    embedded.config["actors"]["own"] = {"recipe": "own.toml", "options": {"allow_private": True}}
    web.otherwise = (302, "", {"Location": other.url})
    embedded.cli("add", "127.0.0.1", "--deny", "127.0.0.2", expect=1)
    assert "127.0.0.2 is out of scope" in letters(embedded)[0] and len(web.requests) == 1 and not other.requests


def test_private_addresses_and_redirects_are_guarded(embedded, web, other):
    recipe(embedded, web, options={"allow_private": False})
    embedded.cli("add", "a.test", expect=1)
    assert not web.requests
    recipe(embedded, web, options={"allow_private": ["127.0.0.1"]})
    web.pages = {"/look/b.test": (302, "", {"Location": other.url}), "/look/c.test": (302, "", {"Location": "c.test"}),
                 "/look/d.test": (302, "", {"Location": "ftp://127.0.0.1/"})}
    embedded.cli("add", "b.test", "c.test", "d.test", expect=1)
    causes = " ".join(letters(embedded))
    assert all(cause in causes for cause in [
        "127.0.0.1 is a private address", "127.0.0.2 is a private", "too many redirects", "no http or https URL"])
    assert not other.requests


def test_a_recipe_that_waits_holds_no_thread(embedded, web):
    recipe(embedded, web, concurrency=200)
    web.otherwise = web.never
    run = embedded.start("add", *names(200))
    eventually(lambda: len(web.requests) == 200)
    assert len(os.listdir(f"/proc/{run.popen.pid}/task")) < 40
    assert run.stop() == 130


def test_cancel_ends_a_request_that_waits(embedded, web):
    recipe(embedded, web, timeout=3600)
    web.otherwise = web.never
    server = embedded.serve()
    server.post("/new/document/domain", {"_id": "d", "record": "example.org"})
    eventually(lambda: web.requests)
    server.post(f"/traces/{server.trace_of('d')['id']}/cancel")
    assert server.ended("d")["state"] == "cancelled"


@pytest.mark.parametrize("text, cause", [
    ("takes = [", "svc.toml:1"), ('takes = ["domain"]', "either get or post"), ('get = "/"', "takes must be"),
    (LOOKUP + "metod = 1", '"metod" is unknown'), (LOOKUP.replace("{value}", "{value"), "brace"),
    (LOOKUP.replace("related-to", "likes"), 'add "likes" to `predicates`'),
    (LOOKUP.replace('"found"', '"a..b"'), "is no path"), (LOOKUP + "pages = { number = 1 }", "where the pages end"),
    (LOOKUP + 'pages.cursor = "next"', "given a parameter"), (LOOKUP + 'json.a = "b"', "only a post has a body"),
    (LOOKUP + 'fields.dtype = "a"', "Starflow's own"), (LOOKUP + 'documents = [{ dtype = "target" }]', "not target"),
    (LOOKUP + 'key = "abc123"', "comes from the environment"),
    (KEYED.replace("/look/{value}", "https://{value}/"), "must not have {key}")])
def test_a_fault_in_a_recipe_is_named(embedded, web, text, cause):
    recipe(embedded, web, text)
    stderr = embedded.cli("actors", expect=2).stderr
    assert cause in stderr and "svc.toml" in stderr


@pytest.mark.parametrize("saved", [KEY, f"\ufeff{KEY}\r\n", f" {KEY}\n\n"])
def test_a_key_comes_from_a_file(embedded, web, saved):
    recipe(embedded, web, KEYED, options={"key_file": embedded.write("key.txt", saved)})
    web.otherwise = reply({})
    embedded.cli("add", "example.org")
    assert web.requests[0].headers["X-Key"] == KEY


def test_a_missing_key_is_an_error_at_the_start(embedded, web):
    recipe(embedded, web, KEYED)
    for command in (["add", "example.org"], ["serve", "--listen", "127.0.0.1:0"]):
        assert "STARFLOW_KEY_SVC" in embedded.cli(*command, expect=2, env={"STARFLOW_KEY_SVC": ""}).stderr
    assert not embedded.export()
    assert described(embedded, "svc")["key"] == {"variable": "STARFLOW_KEY_SVC", "required": True, "given": False}
    recipe(embedded, web, KEYED, options={"key_file": embedded.write("key.txt", KEY.encode("utf-16"))})
    assert "saved as UTF-8" in embedded.cli("add", "example.org", expect=2).stderr


def test_a_key_appears_nowhere(embedded, web, other):
    recipe(embedded, web, KEYED.replace("{value}", "{value}?key={key}") + """
        fields.echo = "echo"
        pages.link = "next"
    """, cache="1d")
    embedded.actor("nosy", """
        print(os.environ["STARFLOW_KEY_NOSY"], file=sys.stderr)
        say(event={"eventType": "saw", "details": [value for name, value in os.environ.items() if "_KEY_" in name]})
        return {"error": "refused " + os.environ["STARFLOW_KEY_NOSY"]}
    """, on=["new.domain"], where={"record": "echo.test"})

    def answer(request):
        away = f"{other.url}/?{request.path.partition('?')[2]}"
        return {"echo": reply({"echo": request.path + request.headers["X-Key"], "found": KEY, "next": "/2?key=" +
                               urllib.parse.quote(KEY, safe="")}),
                "error": (400, "x" * 190 + KEY), "moved": (302, "", {"Location": other.url}),
                "leaky": (302, "", {"Location": away}), "linked": reply({"next": away}),
                }.get(request.path.split(".")[0][6:], reply({}))
    web.otherwise = answer
    other.otherwise = reply({})
    server = embedded.serve("--verbose", env={**WITH_KEY, "STARFLOW_KEY_NOSY": "nosy-own-secret"})
    for name in ("echo", "error", "moved", "leaky", "linked"):
        server.post("/new/document/domain", {"_id": name, "record": f"{name}.test"})
        server.ended(name)

    assert [query_of(request)["key"] for request in web.requests if request.path.startswith("/2")] == [KEY]
    assert [(request.path, request.headers["X-Key"]) for request in other.requests] == [("/", None)]
    assert sum("must not be sent the key" in message for message in letters(embedded)) == 2
    assert events(embedded, "saw") == [["[hidden key]"]]
    written = server.request("GET", "/actors").body + server.log.encode()
    written += b"".join(path.read_bytes() for path in (embedded.folder / "starflow-data").glob("*.*"))
    assert b"[hidden key]" in written
    assert not any(part in written for part in (b"made-up/k", b"made-up%2F", b"nosy-own"))


def test_another_origin_cannot_ask_for_the_key(embedded, web, other):
    recipe(embedded, web, KEYED + '\npages.link = "next"')
    web.otherwise = reply({"next": other.url})
    other.otherwise = reply({"next": "/got?key=[hidden key]"})
    embedded.cli("add", "example.org", env=WITH_KEY, expect=1)
    assert [(request.path, request.headers["X-Key"]) for request in other.requests] == [("/", None)]


def test_one_input_that_is_always_forbidden_does_not_hold_up_the_rest(site, web):
    recipe(site, web, KEYED, concurrency=1)
    web.otherwise = lambda request: (403, "not this one") if "bad" in request.path else reply({})
    away_from_the_hour(time.time)
    site.cli("add", "bad.test", env=WITH_KEY, expect=4)
    site.cli("add", "bad.test", *names(5), env=WITH_KEY, expect=None)
    assert site.json("add", "bad.test", *names(5), env=WITH_KEY, expect=1)["steps"] == 5
    assert "for this input alone" in letters(site)[0]


def test_a_refused_key_pauses_the_actor_until_a_restart(site, web):
    recipe(site, web, KEYED, concurrency=1)
    web.otherwise = lambda request: reply({}) if request.headers["X-Key"] == KEY else (401, "Check your key")
    away_from_the_hour(time.time)
    done = site.cli("add", *names(20), env={"STARFLOW_KEY_SVC": "expired"}, expect=4)
    assert "refuses its key, with status 401: Check your key" in done.stderr and "another key" in done.stderr
    assert len(web.requests) == 1 and not letters(site)
    hold = described(site, "svc")["waiting"]
    assert hold["reason"] == "key" and hold["until"].endswith(":00:00Z")
    assert site.json("add", *names(20), env=WITH_KEY)["steps"] == 20


def test_the_cache_answers_any_trace_and_dataset_and_costs_no_quota(site, web):
    recipe(site, web, KEYED + "\nnothing.status = 404", cache="7d", quota="2/month")
    web.pages["/look/example.org"] = reply({"found": ["192.0.2.1"]})
    site.run([{"dtype": "domain", "record": "example.org", "dataset": name} for name in "abcdef"], env=WITH_KEY)
    for dataset in "gh":
        site.cli("add", "example.org", "absent.test", "--dataset", dataset, env={"STARFLOW_KEY_SVC": "another key"})
    assert web.paths() == ["/look/example.org", "/look/absent.test"]
    assert len(site.export("--dtype", "host")) == 8
    assert described(site, "svc")["quotas"][0]["used"] == 2


def test_the_cache_keeps_no_failure_and_nothing_for_longer_than_it_says(embedded, web):
    recipe(embedded, web, cache="7d")
    answers = [reply({}), reply({}), (200, "<html>"), reply({}, 500)]
    web.otherwise = lambda request: answers.pop()
    embedded.cli("add", "example.org")
    recipe(embedded, web, cache=0.001)
    embedded.cli("add", "example.org", "--dataset", "later")
    assert len(web.requests) == 4


def test_an_http_proxy_is_asked_in_place_of_the_service(embedded, web):
    recipe(embedded, web, proxy=web.url, options={"base_url": "http://service.invalid", "allow_private": False})
    web.pages = {"http://service.invalid/look/a.test": reply({"found": ["192.0.2.1"]}),
                 "http://service.invalid/look/b.test": (302, "", {"Location": "http://127.0.0.2:1/"})}
    assert embedded.json("add", "a.test", "b.test", env={"no_proxy": "*"}, expect=1)["derived"] == 1
    assert "127.0.0.2 is a private address" in letters(embedded)[0] and len(web.requests) == 2


def test_a_socks_proxy_looks_the_name_up(embedded, web):
    asked = []

    class Socks(socketserver.StreamRequestHandler):
        rbufsize = 0

        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            asked.append(self.rfile.read(self.rfile.read(5)[4] + 2)[:-2])
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(("127.0.0.1", web.port)) as onward:
                threading.Thread(target=lambda: onward.sendall(self.request.recv(65536))).start()
                self.wfile.write(onward.makefile("rb").read())

    proxy = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks)
    web.otherwise = reply({"found": ["192.0.2.1"]})
    with serving(proxy):
        recipe(embedded, web, proxy=f"socks5h://127.0.0.1:{proxy.server_address[1]}",
               options={"base_url": "http://service.invalid"})
        assert embedded.json("add", "a.test")["derived"] == 1
    assert asked == [b"service.invalid"]
    embedded.cli("add", "b.test", expect=1)
    assert "the proxy cannot be reached" in letters(embedded)[0]


def test_test_actor_runs_a_recipe_against_saved_replies(embedded, web):
    recipe(embedded, web, KEYED + '\npages = { parameter = "page", cursor = "next" }')
    first = embedded.write("first.json", '\ufeff{"found": ["192.0.2.1"], "next": "2"}')
    second = embedded.write("second.txt", 'HTTP/2 200\r\nServer: x\r\n\r\n{"found": ["192.0.2.2"], "next": "3"}')
    command = ["test-actor", "svc", "example.org", "--reply", first, "--reply", second]
    records = embedded.json(*command)
    assert [(r["request"].partition("?")[2], r["answered"]) for r in records if "request" in r] == [
        ("", True), ("page=2", True), ("page=3", False)]
    assert [r["emit"].get("ip") for r in records if "emit" in r] == [None, "192.0.2.1", "192.0.2.2"]
    embedded.cli(*command, "--expect", embedded.write("expected.json", json.dumps(records)))
    limited = embedded.write("limited.txt", "HTTP/1.1 429 Slow down\nRetry-After: 90\n\n")
    assert "would pause for 90 s" in embedded.cli(*command[:4], limited, expect=1).stdout
    assert not web.requests and not (embedded.folder / "starflow-data").exists()
    assert "is for recipes" in embedded.cli("test-actor", "url-extractor", "x", "--reply", first, expect=2).stderr
