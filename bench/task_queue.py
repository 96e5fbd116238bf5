"""A Python actor, against the same work in Celery."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from typing import Iterator

from embedded import SIZE, Figures
from rig import ROOT, Word, expect, grow, scratch, wait_for

TASKS = 20_000
TABLES = """PRAGMA journal_mode = WAL; CREATE TABLE documents(id TEXT UNIQUE, body TEXT);
            CREATE TABLE edges(source TEXT, target TEXT, PRIMARY KEY(source, target))"""


@contextlib.contextmanager
def running(log: Path, ready: str, *command: Word, env: dict[str, str] | None = None) -> Iterator[None]:
    with log.open("w") as file, subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, env=env) as process:
        try:
            wait_for(lambda: ready in log.read_text(), 60)
            yield
        finally:
            process.terminate()


def celery_rate(folder: Path) -> float:
    """From the first task until the queue is empty, with Redis and the workers already running."""
    if not shutil.which("redis-server"):
        raise FileNotFoundError("Redis is not installed")
    socket = folder / "redis"
    env = {**os.environ, "BENCH_BROKER": f"redis+socket://{socket}", "BENCH_DATABASE": str(folder / "celery.db"),
           "PYTHONPATH": str(ROOT / "bench")}
    celery: list[Word] = [sys.executable, "-u", "-m", "celery", "-A", "celery_tasks"]
    with (contextlib.closing(sqlite3.connect(env["BENCH_DATABASE"], timeout=60)) as store,
          running(folder / "redis.log", "eady to accept", "redis-server", "--port", 0, "--unixsocket", socket,
                  "--dir", folder, "--appendonly", "yes"),
          running(folder / "worker.log", "[queues]", *celery, "worker", "--concurrency", 2,
                  "--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel", "warning", env=env)):
        store.executescript(TABLES)
        subprocess.run([*map(str, celery), "call", "celery_tasks.grow", "--args", f'[{{"_id": "", "n": 0}}, {TASKS}]'],
                       env=env, check=True, capture_output=True)
        start = time.monotonic()
        wait_for(lambda: (TASKS,) in store.execute("SELECT max(rowid) FROM documents").fetchall(), pause=0.2)
        wait_for(lambda: int(subprocess.check_output(["redis-cli", "-s", socket, "llen", "celery"])) == 0, pause=0.2)
        seconds = time.monotonic() - start
        expect("edges stored", store.execute("SELECT count(*) FROM edges").fetchone()[0], TASKS)
        return TASKS / seconds


def python_actor() -> Figures:
    with scratch() as folder:
        return {"baseline": celery_rate(folder), "starflow": SIZE / grow(folder, SIZE, "python").seconds}
