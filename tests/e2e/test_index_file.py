"""The search index is derived data: no answer depends on its file."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from harness import eventually
from samples import add_walker, node, node_id, note
from services import DistributedSite, couch
from stores import database_of


def index_files(site):
    return sorted((site.folder / "starflow-data").glob("index*"))


def answers(site):
    return [site.json(*command) for command in (
        ["search", "dtype:node"], ["search", "*", "--limit", 5], ["show", node_id("c")],
        ["related", node_id("root"), "--depth", 3], ["path", node_id("root"), node_id("e")],
        ["common", node_id("a"), node_id("b")])]


def test_deleting_or_spoiling_the_file_changes_no_answer(site):
    add_walker(site, {"root": ["a", "b"], "a": ["c", "d"], "b": ["c", "d"], "c": ["e"], "d": ["e"], "late": ["c"]})
    site.run([node("root")])
    site.json("search", "*")
    site.run([node("late"), {**node("c"), "sources": ["feed"]}])
    expected = answers(site)
    index_files(site)[0].unlink()
    assert answers(site) == expected
    index_files(site)[0].write_bytes(b"not a database" * 1000)
    assert answers(site) == expected
    with index_files(site)[0].open("r+b") as file:
        file.seek(8192)
        file.write(b"\xff" * 100_000)
    assert answers(site) == expected
    site.cli("compact")
    assert answers(site) == expected


def test_a_server_and_commands_share_a_file_that_is_deleted_under_them(site):
    server = site.serve()

    def post_and_find(number):
        server.post("/new/document/note", note(f"n{number}", text=f"word{number}"))
        if number % 7 == 0:
            for file in index_files(site)[:1 + number % 3]:
                file.unlink(missing_ok=True)
        if number % 5 == 0:
            return [entry["id"] for entry in site.json("search", f"word{number}")]
        return [document["_id"] for document in server.list("/documents", q=f"word{number}")]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(post_and_find, range(30))) == [[f"n{number}"] for number in range(30)]


def test_a_kill_while_it_fills_changes_no_answer(embedded):
    embedded.run([note(f"n{number}", text=f"all word{number % 100}", size=number) for number in range(30_000)])

    def filled():
        try:
            with closing(sqlite3.connect(f"file:{embedded.folder}/starflow-data/index.db?mode=ro", uri=True)) as index:
                return index.execute("SELECT count(*) FROM nodes WHERE bytes > 0").fetchone()[0]
        except sqlite3.OperationalError:
            return 0
    filling = embedded.start("search", "all")
    eventually(filled, "a part of the index")
    filling.kill()
    assert filled() < 30_000
    assert [embedded.json("search", query, "--count")["count"] for query in ("all", "word7 size:<1000")] == [30_000, 10]


def test_an_index_of_another_store_is_made_anew(site):
    site.run([note("old", text="lamp")])
    assert len(site.json("search", "lamp")) == 1
    if isinstance(site, DistributedSite):
        for suffix in "", "-starflow":
            couch("DELETE", f"/{site.database}{suffix}")
    else:
        for file in (site.folder / "starflow-data").glob("starflow.db*"):
            file.unlink()
    site.run([note("new", text="oil"), note("newer", text="oil")])
    assert [site.json("search", word, "--count")["count"] for word in ("lamp", "oil")] == [0, 2]


def test_a_backup_that_is_put_back_is_what_is_searched(embedded):
    embedded.run([note("kept", text="lamp")])
    with database_of(embedded) as database:
        database.execute("VACUUM INTO ?", [str(embedded.folder / "backup.db")])
    for text in "oil", "wick":
        server = embedded.serve()
        server.call("PATCH", "/document/kept", {"text": text})
        server.call("PATCH", "/document/kept", {"more": 1})
        assert [document["_id"] for document in server.list("/documents", q=text)] == ["kept"]
        assert server.stop() == 0
        for file in (embedded.folder / "starflow-data").glob("starflow.db*"):
            file.unlink()
        shutil.copy(embedded.folder / "backup.db", embedded.folder / "starflow-data" / "starflow.db")
        assert [entry["id"] for entry in embedded.json("search", "lamp")] == ["kept"]


def test_a_backup_is_told_from_its_store_by_their_deletes(embedded):
    embedded.run([note(name) for name in "abc"])
    folder = embedded.folder / "starflow-data"
    shutil.copy(folder / "starflow.db", embedded.folder / "backup.db")
    for name, left in ("a", ["b", "c"]), ("b", ["a", "c"]):
        server = embedded.serve()
        server.call("DELETE", f"/document/{name}")
        assert sorted(document["_id"] for document in server.list("/documents", q="*")) == left
        assert server.stop() == 0
        shutil.copy(embedded.folder / "backup.db", folder / "starflow.db")


def test_what_another_program_writes_into_couchdb_is_found(distributed):
    distributed.run([note("ours")])
    couch("PUT", f"/{distributed.database}/theirs", {"dtype": "note", "text": "lamp", "dateAdded": 1767225600})
    couch("PUT", f"/{distributed.database}/_design/lamp", {"text": "lamp"})
    couch("PUT", f"/{distributed.database}/odd", {"dtype": 5, "sources": [1, None], "data": [], "text": "lamp"})
    assert sorted(entry["id"] for entry in distributed.json("search", "lamp")) == ["odd", "theirs"]
    assert distributed.json("show", "theirs")["first_seen"] == "2026-01-01T00:00:00Z"
    assert distributed.json("show", "odd")["first_seen"] is None
