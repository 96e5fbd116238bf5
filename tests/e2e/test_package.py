"""Installs and packages the build tree that holds the program under test, and uses the result from outside."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, PATIENCE, ROOT, SANITIZED, Site

pytestmark = [pytest.mark.skipif(SANITIZED, reason="a sanitizer build is not packaged"),
              pytest.mark.xdist_group("package")]
BUILD = BINARY.parent


def output_of(folder, *command):
    env = Site.environment({"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"})
    done = subprocess.run(list(map(str, command)), cwd=folder, env=env, capture_output=True, text=True,
                          timeout=5 * PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    if BUILD == ROOT / "build/release":
        return Path(output_of(ROOT, "scripts/package").strip())
    folder = tmp_path_factory.mktemp("package")
    output_of(folder, "cpack", "--config", BUILD / "CPackConfig.cmake")
    (made,) = folder.glob("starflow_*.deb")
    return made


def dpkg(root, *arguments):
    (root / "var/lib/dpkg").mkdir(parents=True, exist_ok=True)
    output_of(root, "dpkg", f"--root={root}", f"--log={root}/dpkg.log", "--force-script-chrootless", "--force-depends",
              "--force-not-root", *arguments)


@pytest.fixture(scope="module")
def prefix(package, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    dpkg(root, "--install", package)
    return root / "usr"


def test_the_package_depends_on_the_libraries_that_the_program_uses(package):
    depends = output_of(package.parent, "dpkg-deb", "--field", package, "Depends")
    for library in ("libboost-json", "libsqlite3", "libssl", "libre2", "libidn2", "libstdc++6", "libc6"):
        assert library in depends
    assert "-dev" not in depends


def test_cmake_installs_what_the_package_holds(prefix, tmp_path):
    output_of(tmp_path, "cmake", "--install", BUILD, "--prefix", tmp_path)
    service = {Path("lib/systemd/system/starflow.service"), Path("lib/sysusers.d/starflow.conf")}
    assert files_under(tmp_path) | service == files_under(prefix)
    for path in ("doc/starflow/docs/README.md", "man/man1/starflow.1.gz", "bash-completion/completions/starflow",
                 "zsh/vendor-completions/_starflow", "fish/vendor_completions.d/starflow.fish",
                 "starflow/python/starflow_actor.py"):
        assert (tmp_path / "share" / path).stat().st_size > 0


def test_systemd_takes_the_unit_and_its_user_and_config_are_there(prefix, tmp_path):
    root = shutil.copytree(prefix.parent, tmp_path / "root", ignore=shutil.ignore_patterns("*shadow*"))
    (root / "usr/lib/systemd/system/sysinit.target").write_text("[Unit]\n")
    verified = subprocess.run(["systemd-analyze", "verify", f"--root={root}", "--man=no", "starflow.service"],
                              capture_output=True, text=True, timeout=PATIENCE)
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")
    assert (root / "etc/passwd").read_text().startswith("starflow:")
    assert (root / "etc/starflow/secrets").stat().st_mode & 0o077 == 0
    output_of(tmp_path, prefix / "bin/starflow", "doctor", "--config", root / "etc/starflow/starflow.toml",
              "--data", tmp_path)


def test_a_new_install_keeps_the_settings_and_a_purge_keeps_the_graph(package, tmp_path):
    dpkg(tmp_path, "--install", package)
    (tmp_path / "var/lib/starflow").mkdir()
    edited = [tmp_path / name for name in ("etc/starflow/starflow.toml", "etc/starflow/secrets", "var/lib/starflow/a")]
    for path in edited:
        path.write_text("# mine")
    dpkg(tmp_path, "--install", package)
    assert [path.read_text() for path in edited] == ["# mine"] * 3
    dpkg(tmp_path, "--purge", "starflow")
    assert [path.exists() for path in edited] == [False, False, True]


def test_the_installed_program_runs_the_main_job(prefix, tmp_path):
    messages = prefix / "share/doc/starflow/examples/messages.jsonl"
    summary = json.loads(output_of(tmp_path, prefix / "bin/starflow", "run", messages, "--json"))
    assert (summary["state"], summary["stored"], summary["derived"]) == ("complete", 4, 11)


def test_an_actor_that_cannot_look_into_starflow_imports_the_installed_python_helper(prefix, tmp_path):
    (tmp_path / "a.py").write_text("import sys\nsys.path = [path for path in sys.path if path[:6] != '/proc/']\n"
                                   "import starflow_actor as s\ns.run(lambda step: [s.event('from', s.__file__)])")
    (tmp_path / "starflow.toml").write_text('actors.a.command = ["python3", "-B", "a.py"]')
    shown = output_of(tmp_path, prefix / "bin/starflow", "test-actor", "a", "x", "--config", "starflow.toml")
    assert str(prefix / "share/starflow/python/starflow_actor.py") in shown


def test_the_example_plugin_builds_against_the_installation_and_loads(prefix, tmp_path):
    source = shutil.copytree(prefix / "share/doc/starflow/examples/plugin", tmp_path / "plugin")
    assert len((source / "domain_actor.cpp").read_text().splitlines()) <= 20
    output_of(source, "cmake", "-S", ".", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of(source, "cmake", "--build", "build", "--target", "domain_actor")

    starflow = [prefix / "bin/starflow", "--config", "plugin/starflow.toml"]
    output_of(tmp_path, *starflow, "run", "--actor", "domain-actor", "Example.org")
    domain = json.loads(output_of(tmp_path, *starflow, "export", "--dtype", "domain"))
    assert (domain["_id"], domain["sources"]) == ("domain:default:example.org", ["domain-actor"])

    expected = [{"input": "t1"}, {"error": "the target names no domain", "retry": False}]
    (tmp_path / "expected.json").write_text(json.dumps(expected))
    output_of(tmp_path, *starflow, "test-actor", "domain-actor", '{"_id": "t1", "dtype": "target"}',
              "--expect", "expected.json")
