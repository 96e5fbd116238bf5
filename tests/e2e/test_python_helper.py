import sys
import textwrap

from harness import ROOT


def declare(site, program, **settings):
    site.write("mine.py", "from starflow_actor import *\n" + textwrap.dedent(program) + "\nrun(mine)\n")
    site.config["actors"]["mine"] = {"command": [sys.executable, "mine.py"], "on": ["new.note"], **settings}


def test_every_kind_of_output_reaches_the_store(embedded):
    declare(embedded, """
        def mine(step):
            yield emit({"dtype": "tag", "name": step.text("word"), "by": step.options["by"], "step": step.id},
                       key="t", predicate="mentions")
            yield update({"seen": step.field("absent", 7)})
            yield target("domain-enricher", "example.org", options=[1])
            yield relate("tag:default:t", "same-as", step.input["_id"], note="why")
            yield event("tagged", {"n": 1})
        """, options={"by": "me"})
    embedded.run([{"_id": "n1", "dtype": "note", "data": {"word": "hello"}}])
    stored = embedded.export()
    tag = stored["tag:default:t"]
    assert (tag["name"], tag["by"], bool(tag["step"]), stored["n1"]["seen"]) == ("hello", "me", True, 7)
    assert "domain:default:example.org" in stored
    edges = {(d["source"], d["predicate"], d["target"], d["note"]) for d in stored.values() if "predicate" in d}
    assert {("n1", "mentions", tag["_id"], ""), (tag["_id"], "same-as", "n1", "why")} <= edges
    assert [event["details"] for event in embedded.json("events", "--type", "tagged")] == [{"n": 1}]


def test_a_target_brings_the_document_that_it_names(embedded):
    declare(embedded, "def mine(step): yield event('named', step.document or 'none')")
    stored = embedded.write("stored", [{"_id": "n1", "dtype": "note"}])
    details = [embedded.json("test-actor", "mine", name, "--stored", stored)[1]["event"]["details"]
               for name in ("n1", "n2")]
    assert details == [{"_id": "n1", "dtype": "note"}, "none"]


def test_failures_end_their_step_and_the_same_process_goes_on(embedded):
    declare(embedded, """
        import os
        def mine(step):
            yield event("pid", os.getpid())
            exec(step.text("code"))
            yield {"dtype": "bare"}
        """)
    codes = ["raise Permanent('never \\udc80')", "raise Retry('later')", "1 / 0", "emit({'n': float('nan')})", ""]
    inputs = embedded.write("inputs", [{"dtype": "note", "code": code} for code in codes])
    records = embedded.json("test-actor", "mine", inputs, expect=1)
    assert [(record["error"][:26], record["retry"]) for record in records if "error" in record] == [
        ("never \\udc80", False), ("later", True), ("ZeroDivisionError: divisio", True),
        ("an output cannot be writte", False), ("the actor yielded a dict; ", False)]
    assert len({record["event"]["details"] for record in records if "event" in record}) == 1


def test_prints_go_to_the_log_and_text_is_utf8_in_any_locale(embedded):
    declare(embedded, """
        import os, own_module
        print("starting up", flush=True)
        def mine(step):
            print("saw", step.text("word"))
            os.system("cat; echo from a subprocess")
            yield emit({"dtype": "tag"}, key=step.text("word"))
        """)
    (embedded.folder / "lib").mkdir()
    embedded.write("lib/own_module.py", "")
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "ascii",
           "PYTHONPATH": str(embedded.folder / "lib")}
    done = embedded.cli("test-actor", "mine", embedded.write("in", [{"dtype": "note", "word": "ü\u2028🙂"}]), env=env)
    assert "emit tag:default:ü\u2028🙂\n" in done.stdout
    for line in ("starting up", "saw ü\u2028🙂", "from a subprocess"):
        assert f"mine: {line}\n" in done.stderr


def test_a_step_larger_than_the_buffer_arrives_whole(embedded):
    declare(embedded, "def mine(step): return (emit({'dtype': 'tag', 'n': n, 'x': 'x' * 90000}) for n in range(30))")
    records = embedded.json("test-actor", "mine", "x")
    assert [record["emit"]["n"] for record in records if "emit" in record] == list(range(30))


def test_the_example_without_the_helper(embedded):
    folder = ROOT / "examples" / "actors"
    embedded.cli("run", folder / "messages.jsonl", "--config", folder / "starflow.toml", bare=True)
    assert {(d["source"], d["target"]) for d in embedded.export("--dtype", "relation").values()
            if d["target"].startswith("email:")} == {
        ("mail-1", "email:demo:billing@example.org"), ("mail-1", "email:demo:refunds@parcel.test"),
        ("mail-2", "email:demo:billing@example.org")}
