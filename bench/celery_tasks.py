"""The work of grow.py as Celery tasks: each stores ten documents and their edges, and queues a task for each."""

import functools
import json
import os
import sqlite3
import uuid

from celery import Celery

app = Celery("celery_tasks", broker=os.environ["BENCH_BROKER"])
app.conf.update(task_acks_late=True, task_ignore_result=True)


@functools.cache
def database() -> sqlite3.Connection:
    connection = sqlite3.connect(os.environ["BENCH_DATABASE"], timeout=60)
    connection.execute("PRAGMA synchronous = FULL")
    return connection


@app.task  # type: ignore[misc]
def grow(parent: dict[str, str], total: int) -> None:
    first = 10 * int(parent["n"]) + 1
    children = [{"_id": uuid.uuid4().hex, "dtype": "node", "n": str(n), "text": "A made-up finding. " * 27}
                for n in range(first, min(first + 10, total + 1))]
    with database() as store:
        store.executemany("INSERT INTO documents VALUES(?, ?)", [(each["_id"], json.dumps(each)) for each in children])
        store.executemany("INSERT INTO edges VALUES(?, ?)", [(parent["_id"], each["_id"]) for each in children])
    for child in children:
        grow.delay(child, total)
