"""What all the measurements share: documents, the program, and its server."""

import contextlib
import http.client
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, TypeVar

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build" / "release"
STARFLOW = Path(os.environ.get("STARFLOW_BINARY", BUILD / "starflow"))

Word = str | int | Path
Found = TypeVar("Found")


@dataclass
class Finished:
    seconds: float
    peak_mib: float
    output: str


def document(identifier: str) -> str:
    """About 600 bytes, of a type that no actor takes."""
    return json.dumps({
        "_id": identifier, "dtype": "note", "dataset": "bench", "version": "0.8.0", "sources": ["feed-a", "feed-b"],
        "dateAdded": 1767225600, "dateUpdated": 1767225600, "author": "user-" + identifier[:8], "score": 0.8125,
        "tags": ["made-up", "benchmark"], "location": {"lat": 12.345678, "lon": -98.765432}, "seen": True,
        "content": "A made-up note that stands for a message, a post or the text of a page. " * 4})


def documents(count: int) -> Iterator[str]:
    generator = random.Random(count)
    return (document(f"{generator.getrandbits(128):032x}") for _ in range(count))


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """Beside the build, as /tmp may be in memory, where a sync costs nothing."""
    folder = Path(tempfile.mkdtemp(prefix="bench-", dir=BUILD))
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def write_documents(path: Path, count: int) -> Path:
    with path.open("w") as file:
        file.writelines(line + "\n" for line in documents(count))
    return path


def finish(*command: Word) -> Finished:
    """Runs a program to a successful end, timing the whole process."""
    os.sync()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        start = time.monotonic()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        log.seek(0)
        if process.returncode != 0:
            raise RuntimeError(f"{command[0]} exited {process.returncode}: {log.read()[-2000:]}")
        return Finished(seconds, usage.ru_maxrss / 1024, output.read())


def expect(what: str, found: int, wanted: int) -> None:
    if found != wanted:
        raise RuntimeError(f"{what}: {found}, not {wanted}")


def wait_for(probe: Callable[[], Found | None], seconds: float = 600, pause: float = 0.02) -> Found:
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(probe)
        time.sleep(pause)
    return found


def grow(folder: Path, total: int, language: str, *flags: Word) -> Finished:
    """One trace that derives `total` documents, each with a relation and a step."""
    program = (f"plugin = {json.dumps(str(BUILD / 'bench' / 'libbench_grow.so'))}" if language == "c++"
               else f"command = {json.dumps([sys.executable, str(ROOT / 'bench' / 'grow.py')])}")
    config = folder / "grow.toml"
    # The envelope and lineage that the runtime adds make up the rest of the 600 bytes.
    config.write_text(f'[actors.grow]\n{program}\non = ["new.node"]\nrepeatable = true\n'
                      f'options = {{ total = {total}, text = "{"A made-up finding. " * 5}" }}\n')
    run = finish(STARFLOW, "run", "--actor", "grow", "root", "--config", config, "--data", folder / "data", "--json",
                 "--max-documents", 2 * total, "--max-depth", 12, *flags)
    expect("documents derived", json.loads(run.output)["derived"], total)
    return run


class Server:
    def __init__(self, folder: Path, *flags: Word, program: Path = STARFLOW) -> None:
        log = folder / "serve.log"
        with log.open("w") as errors:
            command = [program, "serve", "--listen", "127.0.0.1:0", "--data", folder / "data", *flags]
            self.process = subprocess.Popen(list(map(str, command)), stderr=errors)
        self.port = int(wait_for(lambda: re.search(r"listening on \S+:(\d+)", log.read_text()), 60).group(1))
        self.connection = http.client.HTTPConnection("127.0.0.1", self.port)

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    def read(self, path: str) -> bytes:
        self.connection.request("GET", path)
        response = self.connection.getresponse()
        expect(path, response.status, 200)
        return response.read()

    def get(self, path: str) -> Any:
        return json.loads(self.read(path))

    def post(self, path: str, body: str) -> Any:
        self.connection.request("POST", path, body)
        return json.load(self.connection.getresponse())

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def status(self, name: str) -> int:
        """A line of /proc/PID/status."""
        return int(re.findall(rf"{name}:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[0])
