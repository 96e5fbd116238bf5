"""Measurements that need no services. Each gives its figures by name, baseline and Starflow from the same minute."""

import contextlib
import hashlib
import json
import os
import re
import sqlite3
import statistics
import subprocess
import time
from pathlib import Path

from rig import (BUILD, ROOT, STARFLOW, Finished, Server, document, documents, expect, finish, grow, scratch, wait_for,
                 write_documents)

Figures = dict[str, float]
SIZE = 200_000


def bare_sqlite(folder: Path, file: Path, count: int, batch: int) -> float:
    rate = count / finish(BUILD / "bench" / "bench_sqlite", folder / "bare.db", file, batch).seconds
    (folder / "bare.db").unlink()
    return rate


def disk_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in (folder / "data").glob("starflow.db*"))


def median_milliseconds(server: Server, path: str) -> float:
    def once() -> float:
        start = time.monotonic()
        server.read(path)
        return 1000 * (time.monotonic() - start)
    return statistics.median(once() for _ in range(200))


def ingest(count: int = SIZE) -> Figures:
    with scratch() as folder:
        file = write_documents(folder / "input.jsonl", count)
        baseline = bare_sqlite(folder, file, count, 5000)
        run = finish(STARFLOW, "run", file, "--data", folder / "data", "--json")
        expect("documents stored", json.loads(run.output)["stored"], count)
        figures = {"starflow": count / run.seconds, "baseline": baseline, "peak MiB": run.peak_mib,
                   "bytes on disk": disk_bytes(folder) / count}
        grow(folder, count // 200, "c++")
        with Server(folder) as server:
            after = server.get("/documents?limit=1000")["next"]
            figures["page ms"] = median_milliseconds(server, f"/documents?dataset=bench&dtype=note&after={after}")
            figures["status ms"] = median_milliseconds(server, "/traces/" + server.get("/traces")["traces"][0]["id"])
        return figures


def recursion(count: int = SIZE) -> Figures:
    with scratch() as folder:
        baseline = bare_sqlite(folder, write_documents(folder / "input.jsonl", count), count, 5000)
        run = grow(folder, count, "c++")
        return {"starflow": count / run.seconds, "baseline": baseline, "peak MiB": run.peak_mib,
                "bytes on disk": disk_bytes(folder) / count}


def message(number: int) -> str:
    links = f"https://www.site-{number}.example.org/a/{number} and https://files-{number}.example.net/b?id={number}"
    return json.dumps({"_id": hashlib.md5(str(number).encode()).hexdigest(), "dtype": "message", "dataset": "bench",
                       "sources": ["feed-a"], "content": f"A made-up message that links to {links} as well."})


def run_roots(folder: Path, count: int) -> Finished:
    (folder / "roots.jsonl").write_text("".join(message(number) + "\n" for number in range(count)))
    run = finish(STARFLOW, "run", folder / "roots.jsonl", "--data", folder / "data", "--json")
    expect("documents derived", json.loads(run.output)["derived"], 4 * count)
    return run


def roots(count: int = 100_000) -> Figures:
    with scratch() as folder:
        few = run_roots(folder, count // 10)
    with scratch() as folder:
        baseline = bare_sqlite(folder, write_documents(folder / "input.jsonl", SIZE), SIZE, 5000)
        run = run_roots(folder, count)
        return {"starflow": 4 * count / run.seconds, "baseline": baseline, "peak MiB": run.peak_mib,
                "times the cost at 10,000": run.seconds / (10 * few.seconds),
                "bytes on disk": disk_bytes(folder) / count}


def texts_of(value: object) -> list[str]:
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return [str(value)] if members is None else [text for member in members for text in texts_of(member)]


def index() -> Figures:
    with scratch() as folder:
        file = write_documents(folder / "input.jsonl", SIZE)
        finish(STARFLOW, "run", file, "--data", folder / "data")
        fill = finish(STARFLOW, "search", "*", "--count", "--data", folder / "data")
        expect("documents indexed", int(fill.output), SIZE)
        rows = [(" ".join(texts_of(json.loads(line))),) for line in documents(SIZE)]
        start = time.monotonic()
        with contextlib.closing(sqlite3.connect(folder / "bare.db")) as bare:
            bare.executescript("PRAGMA journal_mode = WAL; CREATE VIRTUAL TABLE words USING fts5(text)")
            for first in range(0, SIZE, 5000):
                with bare:
                    bare.executemany("INSERT INTO words VALUES(?)", rows[first:first + 5000])
        return {"starflow": SIZE / fill.seconds, "baseline": SIZE / (time.monotonic() - start),
                "peak MiB": fill.peak_mib}


def post(program: Path = STARFLOW) -> Figures:
    with scratch() as folder:
        baseline = bare_sqlite(folder, write_documents(folder / "input.jsonl", 5000), 5000, 1)
        with Server(folder, program=program) as server:
            report = finish("wrk", "-t1", "-c64", "-d5s", "-s", ROOT / "bench" / "post.lua",
                            f"http://127.0.0.1:{server.port}/new/document/note", "--", document("@ID@")).output
        if "Non-2xx" in report or "Socket errors" in report:
            raise RuntimeError(report)
        answered = int(re.findall(r"(\d+) requests in", report)[0])
        stored = finish(program, "export", "--data", folder / "data").output.count("\n")
        expect("answered and not stored", max(answered - stored, 0), 0)
        return {"starflow": float(re.findall(r"Requests/sec: *(\S+)", report)[0]), "baseline": baseline}


def validation() -> Figures:
    data = Path(os.environ.get("STARFLOW_SCHEMA_DATA", ROOT.parent / "shared" / "data"))
    files = [data / "starintel-doc-v0.9.0.schema.json", data / "starintel-0.9-fixtures.jsonl"]
    if not all(file.exists() for file in files):
        raise FileNotFoundError(f"the StarIntel schema and fixtures are not in {data}; set STARFLOW_SCHEMA_DATA")
    validate, parse = map(float, finish(BUILD / "bench" / "bench_schema", *files).output.split())
    return {"starflow": validate, "baseline": parse}


def stalled_memory(count: int) -> float:
    """Anonymous memory, in MiB, once `count` documents wait for an actor that never answers."""
    with scratch() as folder:
        config = folder / "stalled.toml"
        config.write_text('[actors.stalled]\ncommand = ["sleep", "3600"]\non = ["new.note"]\ntimeout = 3600\n')
        with Server(folder, "--config", config) as server:
            lines = write_documents(folder / "input.jsonl", count).read_text().splitlines()
            for first in range(0, count, 2000):
                expect("accepted", server.post("/documents/bulk", "\n".join(lines[first:first + 2000]))["succeeded"],
                       2000)
            wait_for(lambda: sum(int(actor["backlog"]) for actor in server.get("/actors")["actors"]) >= count - 2)
            return server.status("RssAnon") / 1024


def backlog() -> Figures:
    return {"MiB with 100,000": stalled_memory(100_000), "MiB with 300,000": stalled_memory(300_000)}


def idle() -> Figures:
    """With 100,000 schedules, none of them due."""
    with scratch() as folder:
        target = {"dtype": "target", "actor": "url-extractor", "recurring": True, "delay": 86400}
        targets = "".join(json.dumps({**target, "target": f"name-{n}"}) + "\n" for n in range(100_000))
        subprocess.run([STARFLOW, "run", "-", "--data", folder / "data"], input=targets, text=True, check=True,
                       capture_output=True)
        with Server(folder) as server:
            finish(STARFLOW, "search", "*", "--count", "--data", folder / "data")  # Waits for the index.
            time.sleep(5)
            before = server.cpu_seconds()
            time.sleep(5)
            return {"% of a core": 100 * (server.cpu_seconds() - before) / 5}
