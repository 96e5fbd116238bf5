"""Looks behind the product, at a site's store and queues, on either back end."""

import json
import sqlite3
from collections import Counter
from contextlib import closing

from services import DistributedSite, couch

OWN_TABLES = ["steps", "claims", "visits", "origins", "traces", "intents", "schedules", "marks", "shelf",
              "history", "operations"]
# One of each for the whole store.
LASTING_MARKS = ["schedules-adopted", "own-events", "retractions"]


def database_of(site):
    return closing(sqlite3.connect(site.folder / "starflow-data" / "starflow.db", 60, isolation_level=None))


def bookkeeping(site):
    """How many records each of Starflow's own tables has, if any."""
    if isinstance(site, DistributedSite):
        ids = [row["id"].partition("/")[::2] for row in couch("GET", f"/{site.database}-starflow/_all_docs")["rows"]]
    else:
        with database_of(site) as database:
            ids = [(table, row[0]) for table in OWN_TABLES for row in database.execute(f"SELECT id FROM {table}")]
    return Counter(table for table, name in ids if table in OWN_TABLES and name not in LASTING_MARKS)


def sighting_records(site):
    if isinstance(site, DistributedSite):
        rows = couch("GET", f"/{site.database}-starflow/_all_docs?include_docs=true")["rows"]
        bodies = [row["doc"]["body"] for row in rows if row["id"].startswith("sightings/")]
    else:
        with database_of(site) as database:
            bodies = [row[0] for row in database.execute("SELECT body FROM sightings")]
    return [json.loads(body) for body in bodies]


def delete_queue(site, queue):
    if isinstance(site, DistributedSite):
        with site.connect() as connection:
            connection.channel().queue_delete(queue)
    else:
        with database_of(site) as database:
            database.execute("DELETE FROM messages WHERE queue = ?", [queue])
