"""Runs the real program, as a user would, in a scratch folder."""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
import textwrap
import time
import urllib.parse
from collections import namedtuple
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("STARFLOW_BINARY", ROOT / "build" / "starflow")).resolve()
# Sanitizers distort memory use and slow everything down, so tests of size scale down or skip.
SANITIZED = bool(os.environ.get("STARFLOW_SANITIZED"))
CASES = ROOT / "tests" / "cases"
PATIENCE = float(os.environ.get("STARFLOW_TEST_PATIENCE", 120))

# Wraps the body of a test's actor. See Site.actor.
ACTOR_PROGRAM = '''\
import json, os, sys, time
def say(**line):
    print(json.dumps(line))
def emit(document, **options):
    say(emit=document, **options)
def wait_for_file(name):
    while not os.path.exists(name):
        time.sleep(0.01)
def receive(input, options, request):
{body}
for line in sys.stdin:
    request = json.loads(line)
    with open({calls!r}, "a") as calls:
        calls.write(json.dumps(dict(request, pid=os.getpid(), time=time.time())) + "\\n")
    say(**(receive(request["input"], request["options"], request) or {{"done": True}}))
    sys.stdout.flush()
'''

Reply = namedtuple("Reply", "status json headers body")


def eventually(probe, what="", timeout=PATIENCE):
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (value := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or probe}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value


def quote(identifier):
    return urllib.parse.quote(identifier, safe="")


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def lineage(document):
    return document["extensions"]["star_server"]


def toml_value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def check_no_crash(code, log):
    assert "Sanitizer" not in log and "runtime error:" not in log, log
    assert code not in (-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS), log


class Process:
    """The program in the background."""

    def __init__(self, site, arguments, env=None, **options):
        self.log_path = site.folder / f"process-{len(site.processes)}.log"
        with open(self.log_path, "wb") as log:
            self.popen = subprocess.Popen(
                site.command(*arguments), cwd=site.folder, env=site.environment(env), stderr=log,
                **{"stdin": subprocess.DEVNULL, "stdout": log, **options})
        site.processes.append(self)

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_for_log(self, pattern):
        def probe():
            ended = self.popen.poll() is not None
            found = re.search(pattern, self.log)
            assert found or not ended, self.log
            return found
        return eventually(probe, pattern)

    def wait(self):
        return self.popen.wait(PATIENCE)

    def stop(self):
        """SIGTERM. Returns the exit code."""
        self.popen.terminate()
        return self.wait()

    def kill(self):
        self.popen.kill()
        self.wait()


class Server(Process):
    """`starflow serve` on a free port."""

    def __init__(self, site, arguments, env=None, **options):
        super().__init__(site, ["serve", "--listen", "127.0.0.1:0", *arguments], env, **options)
        self.port = int(self.wait_for_log(r"listening on http://\S+?:(\d+)\b").group(1))
        self.url = f"http://127.0.0.1:{self.port}"
        key = (env or {}).get("STARFLOW_API_KEY")
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}

    def request(self, method, path, body=None, headers=None):
        """Any status. `body` is sent as it is if it is bytes, and else as JSON."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, body, self.headers if headers is None else headers)
            response = connection.getresponse()
            data = response.read()
        finally:
            connection.close()
        is_json = data and response.getheader("Content-Type", "").startswith("application/json")
        return Reply(response.status, json.loads(data) if is_json else None, response.headers, data)

    def call(self, method, path, body=None):
        """The JSON of a 200."""
        reply = self.request(method, path, body)
        assert reply.status == 200, reply.body
        return reply.json

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, body=None):
        return self.call("POST", path, body)

    def document(self, identifier):
        """None if it is not stored."""
        reply = self.request("GET", f"/document/{quote(identifier)}")
        assert reply.status in (200, 404), reply.body
        return reply.json if reply.status == 200 else None

    def list(self, path, **filters):
        """Every page of a list."""
        items, filters = [], {"limit": 1000, **filters}
        while True:
            page = self.get(f"{path}?{urllib.parse.urlencode(filters, doseq=True)}")
            filters["after"] = page.pop("next")
            (found,) = page.values()
            items += found
            if filters["after"] is None:
                return items

    def trace_of(self, root):
        """The latest trace of a root, once there is one."""
        return eventually(lambda: self.list("/traces", root=root), f"a trace of {root}")[0]

    def ended(self, root):
        """The same, once it has ended."""
        return eventually(lambda: (trace := self.trace_of(root))["state"] != "running" and trace, f"{root} to end")


class Site:
    """One installation: a folder, a config file, and a store and bus of its own."""

    def __init__(self, folder, flags=()):
        self.folder = folder
        # What selects the back ends.
        self.flags = list(flags)
        # The config file. Tests may change it between commands.
        self.config = {"retry": {"first_delay": 0.05}, "actors": {}}
        self.processes = []

    def write(self, name, content):
        """A file in the folder: text, bytes, or a list of documents as JSON Lines. Returns its name."""
        if isinstance(content, list):
            content = "".join(json.dumps(document) + "\n" for document in content)
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def actor(self, name, body="pass", **settings):
        """Declares a Python process actor. `body` is that of receive(input, options, request); it can call
        emit(document, key=, predicate=), say(update=...) and so on, and wait_for_file(name), and can return
        another last line than {"done": true}."""
        body = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
        self.write(f"{name}.py", ACTOR_PROGRAM.format(body=body, calls=f"{name}.calls"))
        self.config["actors"][name] = {"command": [sys.executable, "-S", f"{name}.py"], **settings}

    def calls(self, name):
        """Each request that such an actor has read, with its "pid" and "time"."""
        path = self.folder / f"{name}.calls"
        return json_lines(path.read_text().rpartition("\n")[0]) if path.exists() else []

    def command(self, *arguments):
        text = "".join(f"{json.dumps(key)} = {toml_value(value)}\n" for key, value in self.config.items())
        self.write("starflow.toml.new", text)
        os.replace(self.folder / "starflow.toml.new", self.folder / "starflow.toml")
        return [BINARY, *map(str, arguments), "--config", "starflow.toml", *self.flags]

    @staticmethod
    def environment(extra=None):
        ours = ("STARFLOW_", "STARINTEL_", "COUCHDB_", "RABBITMQ_", "HTTP_API_")
        return {key: value for key, value in os.environ.items() if not key.startswith(ours)} | (extra or {})

    def cli(self, *arguments, expect=0, stdin="", env=None, bare=False):
        """Runs a command to its end, and checks its exit code unless `expect` is None. With `bare`, it gets
        neither the config file nor the back end's flags."""
        done = subprocess.run(
            [BINARY, *map(str, arguments)] if bare else self.command(*arguments), cwd=self.folder, input=stdin,
            env=self.environment(env), capture_output=True, text=True, errors="replace", timeout=5 * PATIENCE)
        check_no_crash(done.returncode, done.stderr)
        assert expect in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    def run(self, documents, *arguments, **options):
        """`run` on a list of documents. Returns the summary."""
        return self.json("run", self.write("input.jsonl", documents), *arguments, **options)

    def export(self, *arguments):
        """The stored documents by id."""
        documents = json_lines(self.cli("export", *arguments).stdout)
        by_id = {document["_id"]: document for document in documents}
        assert len(by_id) == len(documents), "a document is exported twice"
        return by_id

    def start(self, *arguments, **options):
        return Process(self, arguments, **options)

    def serve(self, *arguments, **options):
        return Server(self, arguments, **options)

    def close(self):
        for process in self.processes:
            if process.popen.poll() is None:
                process.kill()
            print(f"--- {process.log_path.name}\n{process.log[-5000:]}")
        for process in self.processes:
            check_no_crash(process.popen.returncode, process.log)
