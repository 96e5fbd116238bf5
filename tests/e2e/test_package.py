"""Installs and packages the build tree that holds the program under test, and uses the result from outside."""

import json
import shutil
import subprocess

import pytest
from harness import BINARY, PATIENCE, SANITIZED, Site

pytestmark = [pytest.mark.skipif(SANITIZED, reason="a sanitizer build is not packaged"),
              pytest.mark.xdist_group("package")]
BUILD = BINARY.parent


def output_of(folder, *command):
    done = subprocess.run(list(map(str, command)), cwd=folder, env=Site.environment(), capture_output=True,
                          text=True, timeout=5 * PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    output_of(folder, "cpack", "--config", BUILD / "CPackConfig.cmake")
    (made,) = folder.glob("starflow_*.deb")
    return made


@pytest.fixture(scope="module")
def prefix(package):
    output_of(package.parent, "dpkg-deb", "--extract", package, "root")
    return package.parent / "root" / "usr"


def test_the_package_depends_on_the_libraries_that_the_program_uses(package):
    depends = output_of(package.parent, "dpkg-deb", "--field", package, "Depends")
    for library in ("libboost-json", "libsqlite3", "libssl", "libre2", "libidn2", "libstdc++6", "libc6"):
        assert library in depends
    assert "-dev" not in depends


def test_cmake_installs_what_the_package_holds(prefix, tmp_path):
    output_of(tmp_path, "cmake", "--install", BUILD, "--prefix", tmp_path)
    assert files_under(tmp_path) == files_under(prefix)
    assert (tmp_path / "share/doc/starflow/docs/tutorial.md").is_file()


def test_the_installed_program_runs_the_main_job(prefix, tmp_path):
    messages = prefix / "share/doc/starflow/examples/messages.jsonl"
    summary = json.loads(output_of(tmp_path, prefix / "bin/starflow", "run", messages, "--json"))
    assert (summary["state"], summary["stored"], summary["derived"]) == ("complete", 4, 11)


def test_an_actor_imports_the_installed_python_helper(prefix, tmp_path):
    program = "import starflow_actor as s; s.run(lambda step: [s.event('from', s.__file__)])"
    (tmp_path / "starflow.toml").write_text(f'actors.a.command = ["python3", "-c", "{program}"]')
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
