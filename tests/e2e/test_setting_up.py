"""`init` and `doctor`."""

import re
import shutil
import socket
import sqlite3
import subprocess

import pytest
from format_1 import make_old_store
from harness import BINARY, PATIENCE, ROOT, Site


def findings(site, *arguments, **options):
    """What is not well, by subject."""
    report = site.json("doctor", "--listen", "127.0.0.1:0", *arguments, **options)
    unwell = {check["subject"]: check for check in report["checks"] if check["status"] != "ok"}
    assert len(unwell) == report["problems"] + report["warnings"]
    assert all(check["advice"] for check in unwell.values())
    return {subject: f"{check['status']}: {check['message']}" for subject, check in unwell.items()}


def test_a_copy_of_the_program_does_all_that_init_advises(tmp_path):
    (tmp_path / "bin").mkdir()
    shutil.copy(BINARY, tmp_path / "bin")
    env = Site.environment({"PATH": f"{tmp_path}/bin:/usr/bin:/bin"})

    def shell(script):
        return subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True,
                              timeout=PATIENCE, check=True).stdout

    advice = shell("starflow init 'my project'").partition("Next:")[2]
    shown = shell(advice + "starflow export --dtype hashtag; starflow actors --all")
    for text in ("0 problems", "matches hashtags.expected.json", "hashtag:demo:phishing", "virustotal"):
        assert text in shown


def test_init_overwrites_nothing(embedded):
    embedded.write("hashtags.py", "mine")
    assert "hashtags.py is there already" in embedded.cli("init", bare=True, expect=2).stderr
    assert "cannot make the folder" in embedded.cli("init", "hashtags.py/x", bare=True, expect=2).stderr
    assert {path.name: path.read_text() for path in embedded.folder.iterdir()} == {"hashtags.py": "mine"}


@pytest.mark.parametrize("sample", ["starflow.toml", "starter/starflow.toml"])
def test_every_setting_of_a_sample_config_can_be_turned_on(embedded, sample):
    text, count = re.subn(r"^#(?=\S)", "", (ROOT / "packaging" / sample).read_text(), flags=re.M)
    assert count > 5
    # No service is asked: only the config is read before the unknown actor is refused.
    done = embedded.cli("test-actor", "none", "x", "--config", embedded.write("all.toml", text), bare=True, expect=2)
    assert "url-extractor" in done.stderr


def test_a_sound_set_up_passes_before_and_while_it_runs(site):
    site.actor("mine")
    assert findings(site) == {}
    assert "which the first run will make" in site.cli("doctor").stdout
    assert not (site.folder / "starflow-data").exists()
    site.serve()
    assert findings(site) == {}
    assert "will make" not in site.cli("doctor").stdout
    assert site.calls("mine") == []


@pytest.mark.sanitized
def test_every_broken_actor_is_named_in_one_run(embedded):
    embedded.write("key", "k" * 20)
    (embedded.folder / "key").chmod(0o644)
    embedded.config["actors"] = {
        "no-program": {"command": ["no-such-program"]},
        "no-script": {"command": ["python3", "missing.py"]},
        "no-module": {"command": ["python3", "-c", "import no_such_module"]},
        "fails-at-the-end": {"command": ["sh", "-c", "read -r line"]},
        "virustotal": {"enabled": True},
        "otx": {"enabled": True, "options": {"key_file": "key"}},
        "off": {"command": ["no-such-program"], "enabled": False},
    }
    expected = {"no-program": "problem.*on PATH", "no-script": "problem.*missing.py", "no-module": "problem.*no_such_",
                "virustotal": "problem.*STARFLOW_KEY_VIRUSTOTAL", "otx": "warning.*key_file"}
    found = findings(embedded, expect=1)
    assert found.keys() == {f"actor {name}" for name in expected}
    for name, pattern in expected.items():
        assert re.match(pattern, found[f"actor {name}"])


def test_a_paused_actor_is_a_warning(embedded):
    embedded.actor("slow", "return {'error': 'too many', 'retry': True, 'retry_after': 3600}")
    embedded.cli("run", "--actor", "slow", "x", expect=4)
    assert re.match("warning: waits until .*too many", findings(embedded)["actor slow"])


def test_a_config_that_is_wrong_or_not_named(embedded):
    embedded.config["limits"] = {"max_dept": 3}
    assert "max_dept" in findings(embedded, expect=1)["config"]
    assert "only if it is named" in findings(embedded, bare=True)["config"]


def test_services_that_do_not_answer_and_a_port_that_is_taken(embedded):
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as taken:
        closed.bind(("127.0.0.1", 0))
        address = f"user:hunter2@127.0.0.1:{closed.getsockname()[1]}"
        found = findings(embedded, "--amqp", f"amqp://{address}", "--couchdb", f"http://{address}",
                         "--listen", f"127.0.0.1:{taken.getsockname()[1]}", expect=1)
    assert {subject: text.split(":")[0] for subject, text in found.items()} == {
        "store": "problem", "bus": "problem", "server": "warning"}
    assert "hunter2" not in str(found)


def test_a_server_for_others_needs_a_key(embedded):
    assert "STARFLOW_API_KEY" in findings(embedded, "--listen", "192.0.2.1:5000", expect=1)["server"]


def test_a_data_folder_that_cannot_be_used(embedded):
    assert "not a folder" in findings(embedded, "--data", embedded.write("file", "") + "/data", expect=1)["disk"]
    (embedded.folder / "foreign").mkdir()
    sqlite3.connect(embedded.folder / "foreign/starflow.db").execute("CREATE TABLE other(a)").connection.close()
    assert "not a Starflow database" in findings(embedded, "--data", "foreign", expect=1)["store"]


def test_an_old_store_is_not_upgraded(site):
    make_old_store(site)
    for _ in range(2):
        assert re.match("warning.*format 1", findings(site)["store"])
