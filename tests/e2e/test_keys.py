"""A team's API keys, and what each role may do."""

import re

from samples import note

ROLES = ["read", "write", "admin"]
FOR_ADMINS = {"GET /keys", "POST /keys", "DELETE /keys/{name}", "DELETE /datasets/{name}", "POST /compact"}
OPEN = re.compile("GET /(health|ready|ui.*|api/v1/capabilities)$")


def bearing(key):
    return {"Authorization": f"Bearer {key}"}


def test_every_route_with_every_role(site):
    keys = {role: site.cli("keys", "add", f"a-{role}", "--role", role).stdout.strip() for role in ROLES}
    server = site.serve(env={"STARFLOW_API_KEY": "the-operators"})
    paths = server.get("/openapi.json")["paths"]
    routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    assert routes > FOR_ADMINS
    for route in sorted(routes):
        method, path = route.split()
        needed = 2 if route in FOR_ADMINS else int(method != "GET")
        for rank, key in [*enumerate(keys.values()), (2, "the-operators"), (-1, "wrong")]:
            status = server.request(method, re.sub("{.*}", "none", path), headers=bearing(key)).status
            refusal = None if OPEN.match(route) or rank >= needed else 401 if rank < 0 else 403
            assert status == refusal if refusal else status not in (401, 403, 500), (route, rank, status)


def test_keys_are_stored_hashed_and_take_effect_at_once(site):
    server = site.serve()
    assert server.get("/whoami") == {"name": "", "role": "admin"}
    admin = site.json("keys", "add", "lead", "--role", "admin")["key"]
    assert server.request("GET", "/documents").status == 401
    server.headers = bearing(admin)
    writer = server.post("/keys", {"name": "analyst", "role": "write"})["key"]
    assert server.request("GET", "/whoami", headers=bearing(writer)).json == {"name": "analyst", "role": "write"}
    assert [sorted(key) for key in site.json("keys")] == [["created", "name", "role"]] * 2
    assert not [path for path in site.folder.rglob("*") if path.is_file() and writer[3:].encode() in path.read_bytes()]
    assert "already" in site.cli("keys", "add", "lead", "--role", "read", expect=2).stderr
    assert "read, write, admin" in site.cli("keys", "add", "x", "--role", "root", expect=2).stderr

    server.call("DELETE", "/keys/analyst")
    assert server.request("GET", "/documents", headers=bearing(writer)).status == 401
    site.cli("keys", "revoke", "lead")
    assert {server.request("GET", "/documents", headers=headers).status for headers in ({}, bearing(admin))} == {401}
    assert "no key" in site.cli("keys", "revoke", "lead", expect=1).stderr


def test_history_and_retractions_name_the_key(site):
    key = site.json("keys", "add", "analyst", "--role", "write")["key"]
    server = site.serve()
    server.headers = bearing(key)
    server.post("/new/document/note", note("n"))
    server.call("PATCH", "/document/n", {"a": 1})
    server.post("/tags", {"values": ["n"], "add": ["t"]})
    done = server.post("/retractions", {"values": ["n"]})
    assert server.get(f"/retractions/{done['id']}")["key"] == "analyst"
    server.post(f"/retractions/{done['id']}/restore")
    assert [(entry["change"], entry["key"]) for entry in server.list("/document/n/history")] == [
        (change, "analyst") for change in ("restored", "retracted", "tagged", "updated", "stored")]
