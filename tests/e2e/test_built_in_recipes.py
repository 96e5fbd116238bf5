"""Each built-in recipe against a local server: with the recorded replies, and with replies made from a description."""

import json
import re
import urllib.parse

import pytest
from harness import ROOT
from sources import DATA, KEY, letters, links, needs_data, point_at, query_of, reply

MD5, SHA256 = "ab" * 16, "cd" * 32


def recorded(name, status=200):
    return status, (DATA / "replies" / name).read_text()


def look_up(site, web, name, value, expect=0):
    """The relations that it finds, and the value's document."""
    point_at(site, web, name)
    site.config["actors"]["domain-enricher"] = {"enabled": False}
    (identifier,) = site.json("add", value, env={f"STARFLOW_KEY_{name.upper()}": KEY}, expect=expect)["ids"]
    stored = site.export()
    return links(stored), stored[identifier]


def test_each_is_short_and_off_by_default(embedded):
    files = {path.stem: path.read_text() for path in (ROOT / "recipes").glob("*.toml")}
    actors = {actor["name"]: actor for actor in embedded.json("actors")}
    manual = (ROOT / "docs/reference/sources.md").read_text()
    assert len(files) == 13
    for name, text in files.items():
        assert len(text.splitlines()) <= 30 and f"| `{name}` |" in manual
        assert not actors[name]["enabled"] and actors[name]["contacts"] == "third-party"


def test_the_manuals_first_recipe_works_as_written(embedded):
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/reference/recipes.md").read_text(), re.DOTALL)
    embedded.write("passive-dns.toml", blocks[0])
    embedded.write("starflow.toml", blocks[1])
    save, command = blocks[2].splitlines()
    embedded.write("reply.json", save.split("'")[1])
    shown = embedded.cli(*command.split()[1:], bare=True).stdout
    assert "-resolves-to-> host:default:192.0.2.1" in shown and '"pdns":{"first_seen":"2020-01-02"}' in shown


ABSENT = (404, '{"detail": "none"}')


@pytest.mark.parametrize("name, value, header, nothing, requests", [
    ("crtsh", "example.org", None, reply([]), ["/?q=%25.example.org&output=json"]),
    ("certspotter", "example.org", "Authorization", reply([]),
     ["/v1/issuances?domain=example.org&include_subdomains=true&expand=dns_names"]),
    ("internetdb", "192.0.2.1", None, ABSENT, ["/192.0.2.1"]),
    ("otx", "example.org", "X-OTX-API-KEY", reply({"passive_dns": []}),
     ["/api/v1/indicators/domain/example.org/passive_dns"]),
    ("otx", "2001:db8::1", "X-OTX-API-KEY", reply({}), ["/api/v1/indicators/IPv6/2001:db8::1/passive_dns"]),
    ("urlscan", "192.0.2.1", "API-Key", reply({"results": []}), ["/api/v1/search/?q=page.ip:192.0.2.1"]),
    ("urlscan", SHA256, "API-Key", reply({"results": []}), [f"/api/v1/search/?q=hash:{SHA256}"]),
    ("virustotal", MD5, "x-apikey", ABSENT, [f"/api/v3/files/{MD5}"]),
    ("virustotal", "example.org", "x-apikey", reply({"data": []}),
     [f"/api/v3/domains/example.org/{kind}?limit=40" for kind in ("subdomains", "resolutions")]),
    ("hibp", "a+b@example.org", "hibp-api-key", (404, ""),
     ["/api/v3/breachedaccount/a%2Bb%40example.org?truncateResponse=false"]),
    ("securitytrails", "example.org", "APIKEY", reply({"subdomains": [], "records": []}),
     ["/v1/domain/example.org/subdomains", "/v1/history/example.org/dns/a?page=1"]),
    ("abuseipdb", "192.0.2.1", "Key", reply({"data": {"totalReports": 0, "isp": "x"}}),
     ["/api/v2/check?ipAddress=192.0.2.1&maxAgeInDays=90"]),
    ("greynoise", "192.0.2.1", "key", reply({"noise": False}, 404), ["/v3/community/192.0.2.1"]),
    ("greynoise", "2001:db8::1", "key", ABSENT, []),
    ("urlhaus", MD5, "Auth-Key", reply({"query_status": "no_results"}), [f"/v1/payload/ md5_hash={MD5}"]),
    ("urlhaus", "http://example.org/?a=b&c", "Auth-Key", reply({"query_status": "no_results"}),
     ["/v1/url/ url=http%3A%2F%2Fexample.org%2F%3Fa%3Db%26c"]),
    ("threatfox", "example.org", "Auth-Key", reply({"query_status": "no_result", "data": "Nothing"}),
     ['/api/v1/ {"query":"search_ioc","search_term":"example.org"}']),
    ("wayback", "example.org", None, (200, ""),
     ["/cdx/search/cdx?url=example.org&matchType=domain&fl=original&collapse=urlkey&limit=1000&showResumeKey=true"])])
def test_the_request_and_nothing_found(embedded, web, name, value, header, nothing, requests):
    web.otherwise = nothing
    found, document = look_up(embedded, web, name, value)
    assert [f"{request.path} {request.body}".strip() for request in web.requests] == requests
    assert all(request.headers[header].endswith(KEY) for request in web.requests if header)
    assert not found and name not in document


def test_certspotter_pages_until_empty_and_needs_no_key(embedded, web):
    pages = {None: [{"id": "1", "dns_names": ["*.a.example.org"]}, {"id": "2", "dns_names": ["example.org"]}],
             "2": [{"id": "3", "dns_names": ["b.example.org", "example.net"]}], "3": []}
    web.otherwise = lambda request: reply(pages[query_of(request).get("after")])
    point_at(embedded, web, "certspotter")
    embedded.cli("add", "example.org")
    assert links(embedded.export()) == {("example.org", "has-subdomain", "a.example.org"),
                                        ("example.org", "has-subdomain", "b.example.org"),
                                        ("example.org", "related-to", "example.net")}
    assert [request.headers["Authorization"] for request in web.requests] == [None] * 3


def test_hibp(embedded, web):
    web.otherwise = reply([{"Name": "Example", "Domain": "example.net", "BreachDate": "2020-01-02",
                            "DataClasses": ["Passwords"]}])
    assert look_up(embedded, web, "hibp", "a@example.org")[0] == {("a@example.org", "leaked-in", "Example")}
    breach = embedded.export()["breach:default:Example"]
    assert (breach["site"], breach["date"], breach["data_classes"]) == ("example.net", "2020-01-02", ["Passwords"])


def test_greynoise(embedded, web):
    verdict = {"noise": True, "riot": False, "classification": "malicious", "name": "x", "last_seen": "2020-01-02"}
    web.otherwise = reply(verdict)
    assert look_up(embedded, web, "greynoise", "192.0.2.1")[1]["greynoise"] == verdict
    assert "192.0.2.1" in embedded.cli("search", "greynoise.classification:malicious").stdout


def test_urlscan_goes_on_after_a_full_page_whatever_has_more_says(embedded, web):
    web.otherwise = lambda request: reply({"has_more": False, "results": [
        {"sort": [number, "x"]} for number in range(1 if "search_after" in request.path else 100)]})
    look_up(embedded, web, "urlscan", "example.org")
    assert [query_of(request).get("search_after") for request in web.requests] == [None, "99,x"]


def test_urlhaus_takes_any_other_status_as_an_error(embedded, web):
    web.otherwise = reply({"query_status": "invalid_host"})
    look_up(embedded, web, "urlhaus", "example.org", expect=1)
    assert "invalid_host" in letters(embedded)[0]


@needs_data
@pytest.mark.parametrize("name, value, file, link, fields", [
    ("crtsh", "sh.test", "search.json", ("sh.test", "related-to", "crt.sh"), None),
    ("internetdb", "1.1.1.1", "plain.json", ("one.one.one.one", "resolves-to", "1.1.1.1"), {"ports": [53]}),
    ("internetdb", "120.78.59.202", "with-vulns.json", ("120.78.59.202", "vulnerable-to", "CVE-2019-9516"), None),
    ("otx", "jppost-tu.top", "domain.json", ("jppost-tu.top", "resolves-to", "193.148.69.37"), None),
    ("otx", "89.35.39.84", "ipv4.json", ("jppost-ga.co", "resolves-to", "89.35.39.84"), None),
    ("urlscan", "example.com", "search.json", ("https://proquwy.cloud/?oprx", "redirects-to", "https://example.com/"),
     None),
    ("virustotal", "44d88612fea8a8f36de82e1278abb02f", "file-from-search.json",
     ("44d88612fea8a8f36de82e1278abb02f", "same-as", "3395856ce81f2b7382dee72602f798b642f14140"),
     {"malicious": 57, "label": "virus.eicar/test"}),
    ("virustotal", "45.83.140.140", "ip-resolutions.json", ("jppost-ayu.top", "resolves-to", "45.83.140.140"), None),
    ("securitytrails", "89.35.39.84", "list-by-ip.json", ("jppost-bto.top", "resolves-to", "89.35.39.84"), None),
    ("abuseipdb", "8.8.8.8", "check.json", None, {"score": 0, "reports": 16, "whitelisted": True}),
    ("urlhaus", "vektorex.com", "host.json", ("vektorex.com", "hosts", "http://vektorex.com/jobs/cgi/86010322.jpg"),
     None),
    ("urlhaus", "12c8aec5766ac3e6f26f2505e2f4a8f2", "payload.json", "same-as", {"signature": "Heodo"}),
    ("urlhaus", "http://sskymedia.com/x", "url.json", "downloaded-from", {"status": "offline", "tags": ["emotet"]}),
    ("threatfox", "example.org", "get-iocs.json", "related-to", {"malware": ["CloudEyE"]})])
def test_recorded_replies(embedded, web, name, value, file, link, fields):
    web.otherwise = recorded(f"{name}/{file}")
    found, document = look_up(embedded, web, name, value)
    assert link is None or link in found or link in {predicate for _, predicate, _ in found}
    for field, expected in (fields or {}).items():
        got = document[name][field]
        assert got[:len(expected)] == expected if isinstance(expected, list) else got == expected


@needs_data
def test_virustotal_follows_its_recorded_cursor(embedded, web):
    first = recorded("virustotal/domain-resolutions-with-cursor.json")
    base = "/api/v3/domains/github.com/"
    cursor = urllib.parse.quote(json.loads(first[1])["meta"]["cursor"], safe="")
    web.pages = {f"{base}subdomains?limit=40": recorded("virustotal/empty-relation.json"),
                 f"{base}resolutions?limit=40": first,
                 f"{base}resolutions?limit=40&cursor={cursor}":
                     recorded("virustotal/domain-resolutions-last-page.json")}
    found, _ = look_up(embedded, web, "virustotal", "github.com")
    assert {("github.com", "resolves-to", "140.82.114.3"), ("jppost-ge.top", "resolves-to", "193.148.69.9")} <= found
    assert web.paths() == list(web.pages)


@needs_data
def test_securitytrails_completes_subdomains_and_reads_each_page(embedded, web):
    web.pages["/v1/domain/github.com/subdomains"] = recorded("securitytrails/subdomains.json")
    web.otherwise = recorded("securitytrails/history-a-page-1-of-5.json")
    found, _ = look_up(embedded, web, "securitytrails", "github.com")
    assert {("github.com", "has-subdomain", "002.github.com"), ("github.com", "resolves-to", "140.82.114.4")} <= found
    assert [query_of(request)["page"] for request in web.requests[1:]] == list("12345")


@needs_data
def test_wayback_sends_its_resume_key_and_takes_an_exclusion_as_nothing(embedded, web):
    web.otherwise = lambda request: recorded("wayback/403.txt", 403) if "example" in request.path else recorded(
        "wayback/last-page.txt" if "resumeKey=" in request.path else "wayback/page-with-resume-key.txt")
    found, _ = look_up(embedded, web, "wayback", "cnn.com")
    assert {target for _, _, target in found} == {"http://www.cnn.com/", "http://www.nasa.gov/"}
    assert query_of(web.requests[1])["resumeKey"] == "com%2Ccnn%29%2F+2001041400593%3A"
    assert look_up(embedded, web, "wayback", "example.org")[0] == found
