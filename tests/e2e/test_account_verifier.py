import itertools
import json
import shutil

import pytest
from harness import ROOT, lineage
from loopback import edges

FOUND = (200, "<h1>a profile</h1>")


def entry(web, name, **fields):
    return {"name": name, "uri_check": f"{web.url}/{name}/{{account}}", "e_code": 200, "e_string": "profile",
            "m_code": 404, "m_string": "not found", **fields}


def enable(site, entries, **options):
    site.write("sites.json", json.dumps({"sites": entries}))
    site.config["actors"]["account-verifier"] = {"enabled": True, "options": {
        "sites": "sites.json", "allow_private": True, "host_rate": 1000, "request_timeout": 60, **options}}


def verify(site, *arguments, names=("ex",), **options):
    """The platforms and names of the accounts stored."""
    site.run([{"dtype": "user", "name": name, "candidate": True} for name in names], *arguments, **options)
    return {(d["platform"], d["name"]) for d in site.export("--dtype", "user").values() if not d["candidate"]}


def failures(site, kind="site-failed"):
    events = site.json("events")
    return dict(event["details"].split(": ", 1) for event in events if event["eventType"] == kind)


def moved(to, status=302):
    return status, "", {"Location": to}


def test_the_example_leads_from_a_person_to_new_targets(site, web):
    example = shutil.copytree(ROOT / "examples" / "enrichment", site.folder / "example")
    sites = example / "sites.json"
    sites.write_text(sites.read_text().replace("http://127.0.0.1:8765", web.url))
    for page in (example / "www").glob("*/*"):
        web.pages[f"/{page.parent.name}/{page.name}"] = (200, page.read_text())
    site.cli("run", example / "person.jsonl", "--config", example / "starflow.toml", *site.flags, bare=True)

    stored = site.export()
    assert {d["name"] for d in stored.values() if d.get("candidate")} == {
        "placeholderexample", "placeholder.example", "placeholder_example", "pexample"}
    forum, code = "user:demo:placeholder.example@Example Forum", "user:demo:pexample@Example Code"
    assert edges(stored, "account-of") == {("user:demo:candidate:placeholder.example", "account-of", forum),
                                           ("user:demo:candidate:pexample", "account-of", code)}
    assert (stored[code]["candidate"], stored[code]["url"]) == (False, "https://code.example.org/pexample")
    assert {d["target"] for d in stored.values() if d["dtype"] == "target"} == {
        stored[forum]["url"], stored[code]["url"]}
    assert lineage(stored["domain:demo:code.example.org"])["actor_path"] == [
        "seed", "username-candidates", "account-verifier", "graph-pivot", "domain-enricher"]
    assert len(web.requests) == 8 + 2


def test_status_and_text_must_both_match_and_failures_spare_the_rest(site, web):
    web.pages = {"/yes/ex": FOUND, "/text/ex": (200, "hello"), "/status/ex": (403, "profile"),
                 "/down/ex": (500, ""), "/off/ex": FOUND}
    enable(site, [*(entry(web, name) for name in ["yes", "no", "text", "status", "down"]),
                  entry(web, "off", valid=False)])
    assert verify(site) == {("yes", "ex")}
    assert set(failures(site)) == {"text", "status", "down"}
    assert len(web.requests) == 5 + 1


def test_only_candidates_and_targets_are_checked(embedded, web):
    web.pages = {"/s/ex": FOUND}
    enable(embedded, [entry(web, "s")])
    embedded.run([{"dtype": "user", "name": "known"}])
    embedded.cli("run", "--actor", "account-verifier", "ex")
    assert web.paths()[:-1] == ["/s/ex"]
    assert "user:default:ex@s" in embedded.export()


def test_the_name_is_escaped_for_where_it_goes(embedded, web):
    name = '../a&b="é"'
    enable(embedded, [
        entry(web, "path"),
        entry(web, "form", uri_check=f"{web.url}/form", post_body="u={account}", strip_bad_char='./"'),
        entry(web, "json", uri_check=f"{web.url}/json", post_body='{"u": "{account}"}',
              headers={"Content-Type": "application/json"})])
    web.pages = {"/form": lambda request: FOUND if "%" in request.body else (404, "not found")}
    assert verify(embedded, names=[name]) == {("form", "a&b=é")}
    seen = {request.path: request for request in reversed(web.requests)}
    assert set(seen) == {"/path/..%2Fa%26b%3D%22%C3%A9%22", "/form", "/json"}
    assert (seen["/form"].method, seen["/form"].body) == ("POST", "u=a%26b%3D%C3%A9")
    assert (seen["/json"].headers["Content-Type"], json.loads(seen["/json"].body)) == (
        "application/json", {"u": name})


def test_the_step_is_retried_when_every_site_fails_for_now(site, web):
    for name in "ab":
        replies = iter([(502, ""), FOUND])
        web.pages[f"/{name}/ex"] = lambda request, replies=replies: next(replies)
    enable(site, [entry(web, "a"), entry(web, "b")])
    assert verify(site) == {("a", "ex"), ("b", "ex")}


def test_the_rate_of_a_host_is_shared_by_all_instances(embedded, web):
    enable(embedded, [entry(web, "a"), entry(web, "b")], host_rate=0.001)
    embedded.config["retry"]["attempts"] = 1
    verify(embedded, names=["w", "x", "y", "z"], expect=1)
    assert len(web.requests) == 1


def test_retry_after_is_waited_for(embedded, web):
    replies = iter([(429, "", {"Retry-After": "2"}), FOUND])
    web.pages = {"/s/ex": lambda request: next(replies)}
    enable(embedded, [entry(web, "s")])
    assert verify(embedded) == {("s", "ex")}
    assert web.requests[1].time - web.requests[0].time >= 2


@pytest.mark.parametrize("until", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_retry_after_holds_its_host_and_no_other(embedded, web, other, until):
    web.pages = {f"/busy/{name}": (429, "", {"Retry-After": until}) for name in "xy"}
    other.pages = {"/free/x": FOUND, "/free/y": FOUND}
    enable(embedded, [entry(web, "busy"), entry(other, "free")])
    server = embedded.serve()
    for name in "xy":
        server.post("/new/document/user", {"_id": name, "name": name, "candidate": True})
        assert server.ended(name)["state"] == "complete"
        assert server.document(f"user:default:{name}@free")
    assert web.paths() == ["/busy/x"]


def test_an_endless_reply_is_cut(embedded, web):
    filler = itertools.repeat(b"x" * 1000)
    web.pages = {"/early/ex": (200, itertools.chain([b"profile"], filler)),
                 "/late/ex": (200, itertools.chain([b"x" * 5000, b"profile"], filler))}
    enable(embedded, [entry(web, "early"), entry(web, "late")], max_reply_bytes=4096)
    assert verify(embedded) == {("early", "ex")}
    assert "max_reply_bytes" in failures(embedded)["late"]


@pytest.mark.parametrize("limit", ["request_timeout", "timeout"])
def test_a_silent_site_does_not_cost_the_others(embedded, web, limit):
    web.pages = {"/silent/ex": web.never, "/yes/ex": FOUND}
    enable(embedded, [entry(web, "silent"), entry(web, "yes")],
           request_timeout=1 if limit == "request_timeout" else 600)
    if limit == "timeout":
        embedded.config["actors"]["account-verifier"]["timeout"] = 5
    assert verify(embedded) == {("yes", "ex")}
    assert "silent" in failures(embedded)


def test_it_gives_up_at_the_time_out_of_the_step(embedded, web):
    web.pages = {"/s/ex": web.never}
    enable(embedded, [entry(web, "s")])
    embedded.config["actors"]["account-verifier"]["timeout"] = 0.2
    embedded.config["retry"]["attempts"] = 1
    log = embedded.cli("run", "--actor", "account-verifier", "ex", expect=1).stderr
    assert ("timed out after" in log or "within the actor's timeout" in log) and "left behind" not in log


def test_private_addresses_are_refused_by_default(embedded, web):
    spellings = {"address": "127.0.0.1", "name": "localhost", "number": "2130706433", "mapped": "[::ffff:7f00:1]"}
    enable(embedded, [entry(web, name, uri_check=f"http://{host}:{web.port}/{{account}}")
                      for name, host in spellings.items()])
    del embedded.config["actors"]["account-verifier"]["options"]["allow_private"]
    assert verify(embedded) == set()
    assert {name for name, why in failures(embedded).items() if "private address" in why} == set(spellings)
    assert web.requests == []


def test_redirects_are_followed_within_bounds(embedded, web, other):
    web.pages = {"/near/ex": moved("/page"), "/far/ex": moved(f"{other.url}/page", 307), "/page": FOUND,
                 "/loop/ex": moved("/loop/ex"), "/ftp/ex": moved(f"ftp://127.0.0.1:{web.port}/"),
                 "/known/ex": moved("/page")}
    other.pages = {"/page": FOUND}
    enable(embedded, [*(entry(web, name, headers={"X-Key": "k"}, post_body="p") for name in ["near", "far"]),
                      entry(web, "loop"), entry(web, "ftp"), entry(web, "known", m_code=302, m_string="")])
    assert verify(embedded) == {("near", "ex"), ("far", "ex")}
    why = failures(embedded)
    assert set(why) == {"loop", "ftp"} and "too many" in why["loop"] and "no http or https" in why["ftp"]
    assert [(r.method, r.headers["X-Key"]) for r in web.requests + other.requests if r.path == "/page"] == [
        ("GET", "k"), ("POST", None)]


def test_a_redirect_to_a_private_address_is_refused(embedded, web, other):
    web.pages = {"/s/ex": moved(f"{other.url}/page")}
    enable(embedded, [entry(web, "s")], allow_private=["127.0.0.1/32"])
    assert verify(embedded) == set()
    assert "127.0.0.2 is a private address" in failures(embedded)["s"]
    assert other.requests == []


def test_scope_holds_for_sites_redirects_and_connected_addresses(embedded, web, other):
    other.pages = {"/hop/ex": moved(f"{web.url}/page"), "/yes/ex": FOUND}
    enable(embedded, [entry(web, "out"), entry(other, "hop"), entry(other, "yes"),
                      entry(web, "named", uri_check=f"http://localhost:{web.port}/{{account}}")])
    assert verify(embedded, "--deny", "127.0.0.1", "--deny", "::1") == {("yes", "ex")}
    assert failures(embedded, "sites-skipped") == {"out": "out of scope"}
    assert {name for name, why in failures(embedded).items() if "out of scope" in why} == {"hop", "named"}
    assert web.requests == []


def test_no_proxy_is_taken_from_the_environment(embedded, web, other):
    web.pages = {"/s/ex": FOUND}
    enable(embedded, [entry(web, "s")])
    proxies = {"http_proxy": other.url, "all_proxy": other.url, "no_proxy": "", "NO_PROXY": ""}
    assert verify(embedded, env=proxies) == {("s", "ex")}
    assert other.requests == []


@pytest.mark.parametrize("actor, cause", [("account-verifier", '"sites"'), ("graph-pivot", "one or more rules")])
def test_an_actor_without_its_options_is_a_usage_error(embedded, actor, cause):
    assert cause in embedded.cli("run", "-", "--enable", actor, expect=2).stderr


class AnyName(dict):
    """Pages by the first part of their path, for the names that have none of their own."""

    def get(self, path, missing):
        return super().get(path) or super().get(path.rpartition("/")[0], missing)


def test_a_site_that_cannot_tell_is_unclear(embedded, web):
    web.pages = AnyName({"/alike": FOUND, "/home": moved("/"), "/": FOUND, "/home/real": FOUND,
                         "/both": (200, "profile not found"), "/plain/ex": FOUND, "/plain": (200, "hello"),
                         "/flaky/ex": FOUND, "/flaky": (502, "")})
    enable(embedded, [entry(web, "alike"), entry(web, "home"), entry(web, "both", m_code=200),
                      entry(web, "plain", m_code=200, m_string=""), entry(web, "flaky")])
    assert verify(embedded, names=["ex", "real"]) == {("home", "real"), ("plain", "ex")}
    why = failures(embedded, "site-unclear")
    assert set(why) == {"alike", "home", "both"} and "redirects" in why["home"] and "both" in why["both"]
    assert any("random name: status 502" in event["details"] for event in embedded.json("events"))


def test_pages_are_read_in_their_charset_and_the_user_agent_is_sent(embedded, web):
    pages = {"header": ("Профиль".encode("cp1251"), "text/html; charset=Windows-1251"),
             "tag": ('<meta charset="shift_jis">\xff'.encode("latin-1") + "プロフィール".encode("shift_jis"), "text/html"),
             "wide": ("Café".encode("utf-16"), 'text/html;charset="UTF-16"')}
    web.pages = {f"/{name}/ex": (200, [body], {"Content-Type": kind}) for name, (body, kind) in pages.items()}
    enable(embedded, [entry(web, name, e_string=text) for name, text in zip(pages, ["Профиль", "プロフィール", "Café"])],
           user_agent="Example/1.0")
    assert verify(embedded) == {(name, "ex") for name in pages}
    assert {request.headers["User-Agent"] for request in web.requests} == {"Example/1.0"}
