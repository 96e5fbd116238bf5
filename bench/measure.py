"""Runs the benchmarks, and writes their table and chart. See docs/performance.md."""

import argparse
import json
import os
import statistics
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Callable

import asking
import distributed
import embedded
import imports
import retracting
import task_queue
import waiting
from embedded import Figures
from released import beside_old
from rig import ROOT


@dataclass
class Row:
    title: str
    measure: Callable[[], Figures]
    unit: str = "/s"
    # For the ratio to the baseline: a least for a rate, and a most for a time.
    target: float | None = None

    def margin(self, ratio: float) -> float:
        """1 where the target is just met."""
        return (ratio / self.target if self.unit == "/s" else self.target / ratio) if self.target else 0


USUAL_ROWS = {
    "ingest": Row("Ingest 200,000, embedded", embedded.ingest, target=0.9),
    "recursion": Row("Recursion to 200,000, embedded", embedded.recursion, target=0.25),
    "roots": Row("100,000 messages with two links each", embedded.roots, target=0.2),
    "python": Row("A Python actor, against Celery", task_queue.python_actor, target=25),
    "index": Row("Filling the search index", embedded.index, target=0.5),
    "post": Row("POST, 64 connections", embedded.post),
    "drain": Row("Drain 30,000 into CouchDB", distributed.drain),
    "couch-recursion": Row("Recursion to 10,000, distributed", distributed.recursion, target=0.2),
    "latency": Row("Idle latency, distributed", distributed.latency, " ms"),
    "servers": Row("Four servers against one", distributed.servers, target=3.5),
    "waiting": Row("50 actors with 1,000 lookups in flight", waiting.lookups),
    "validation": Row("Strict validation", embedded.validation, " µs", 2),
    "scan": Row("Finding indicators in text", imports.scan),
    "backlog": Row("Memory behind a stalled actor", embedded.backlog),
    "idle": Row("Idle server, 100,000 schedules", embedded.idle),
}
# These take minutes each, so they run only when they are named.
ROWS = USUAL_ROWS | {
    "post-0.1": Row("POST, against version 0.1", beside_old(embedded.post), target=0.9),
    "drain-0.1": Row("Drain, against version 0.1", beside_old(distributed.drain), target=0.9),
    "latency-0.1": Row("Idle latency, against version 0.1", beside_old(distributed.latency), " ms", 1.1),
    "questions": Row("Questions at 1,000,000, embedded", asking.questions, " ms", 2),
    "retract": Row("Retract 10,000 of 1,000,000, embedded", retracting.retraction, " s", 2),
    "import": Row("Import a list of 1,000,000, embedded", imports.import_list),
    "ingest-2m": Row("Ingest 2,000,000, embedded", lambda: embedded.ingest(2_000_000)),
    "recursion-2m": Row("Recursion to 2,000,000, embedded", lambda: embedded.recursion(2_000_000)),
}


def medians(name: str, runs: int) -> Figures:
    results = []
    for _ in range(runs):
        figures = ROWS[name].measure()
        if "baseline" in figures:
            figures["ratio"] = figures["starflow"] / figures["baseline"]
        print(name, {key: round(value, 3) for key, value in figures.items()}, file=sys.stderr, flush=True)
        results.append(figures)
    return {"runs": runs} | {key: statistics.median(figures[key] for figures in results) for key in results[0]}


def number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def table(results: dict[str, Figures]) -> str:
    lines = ["| Work | Starflow | Baseline | Ratio | Target | Also | Runs |", "|---|---|---|---|---|---|---|"]
    for name, figures in results.items():
        row, rest = ROWS[name], dict(figures)
        cells = [number(rest.pop(key)) + unit if key in rest else ""
                 for key, unit in (("starflow", row.unit), ("baseline", row.unit), ("ratio", "×"))]
        met = "met" if row.margin(figures.get("ratio", 1)) >= 1 else "**missed**"
        target = f"{'≥' if row.unit == '/s' else '≤'} {row.target:g}×, {met}" if row.target else ""
        runs = number(rest.pop("runs"))
        also = "; ".join(f"{number(value)} {key}" for key, value in rest.items())
        lines.append("| " + " | ".join([row.title, *cells, target, also, runs]) + " |")
    return "\n".join(lines)


def chart(results: dict[str, Figures]) -> str:
    """One bar a row: how far the result is beyond its target, or short of it."""
    rows = [(ROWS[name], figures["ratio"]) for name, figures in results.items() if ROWS[name].target]
    left, unit, bottom = 260, 110, 50 + 26 * len(rows)
    parts = ['<rect width="100%" height="100%" fill="#fff"/>',
             '<text x="12" y="22" font-weight="600">Each result against its target (longer is better)</text>']
    for index, (row, ratio) in enumerate(rows):
        y, margin = 42 + 26 * index, row.margin(ratio)
        width, colour = min(margin, 3.2) * unit, "#2a7f62" if margin >= 1 else "#c4572e"
        parts += [f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{escape(row.title)}</text>',
                  f'<rect x="{left}" y="{y}" width="{width:.0f}" height="18" fill="{colour}"/>',
                  f'<text x="{left + max(width, unit) + 6:.0f}" y="{y + 13}">{number(ratio)}× the baseline</text>']
    parts += [f'<path d="M{left + unit} 36V{bottom - 6}" stroke="#222" stroke-dasharray="4 3"/>',
              f'<text x="{left + unit}" y="{bottom + 8}" text-anchor="middle">target</text>']
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{bottom + 18}" font-family="sans-serif" '
            'font-size="13" fill="#222">\n' + "\n".join(parts) + "\n</svg>\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW",
                        help=f"any of: {', '.join(ROWS)} (default: those up to idle)")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "bench", help="for the results and the chart")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    arguments.out.mkdir(parents=True, exist_ok=True)
    # Rows that are not run again keep their last results.
    saved = arguments.out / "results.json"
    results: dict[str, Figures] = json.loads(saved.read_text()) if saved.exists() else {}
    for name in arguments.rows or USUAL_ROWS:
        try:
            if ROWS[name].measure.__module__ == "distributed" and "STARFLOW_TEST_COUCHDB_URL" not in os.environ:
                raise FileNotFoundError("RabbitMQ and CouchDB are not running")
            results[name] = medians(name, arguments.runs)
        except FileNotFoundError as error:
            print(f"SKIPPED {name}: {error}", file=sys.stderr)
        saved.write_text(json.dumps(results, indent=1))
    results = {name: results[name] for name in ROWS if name in results}
    (arguments.out / "performance.svg").write_text(chart(results))
    print(table(results))


if __name__ == "__main__":
    main()
