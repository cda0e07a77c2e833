"""What is shipped, used outside the checkout with nothing of the build in reach."""

import json
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from support import PROJECT, call

OPTIMIZE = """
import sys, hooke
best = hooke.optimize(sys.argv[1])
print(hooke.__file__, hooke.run(sys.argv[1], set=best.parameters).last["area"])
"""

# Those that the manylinux standard lets a wheel rely on.
ON_EVERY_LINUX = set(
    ["libc", "libdl", "libgcc_s", "libm", "libpthread", "libresolv", "librt", "libstdc++", "libz"]
)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    deb, wheel = call(PROJECT / "tools/package", folder).stdout.splitlines()
    call("dpkg-deb", "--extract", deb, folder)
    yield {"deb": deb, "wheel": wheel, "usr": folder / "usr"}
    shutil.rmtree(folder)


@pytest.fixture
def usr(packages, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PATH", os.defpath)
    return packages["usr"]


def assert_python_optimizes(python, usr, package_is_under):
    triangle = usr / "share/hooke/examples/triangle.yaml"
    file, area = call(python, "-c", OPTIMIZE, triangle).stdout.split()
    assert Path(file).is_relative_to(package_is_under)
    assert float(area) == pytest.approx(0.2, abs=1e-6)


def pip_install(what):
    """Into a new environment, which has the system's NumPy and gRPC."""
    call(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv")
    python = Path("venv/bin/python").absolute()
    call(python, "-m", "pip", "install", "--no-index", "--no-build-isolation", what)
    return python


def test_the_deb_optimizes_the_triangle(usr, monkeypatch):
    triangle = usr / "share/hooke/examples/triangle.yaml"
    best = json.loads(call(usr / "bin/hooke", "optimize", triangle, "--format", "json").stdout)
    assert best["converged"]
    assert best["cost"] < 1e-12
    monkeypatch.setenv("PYTHONPATH", str(usr / "lib/python3/dist-packages"))
    assert_python_optimizes(sys.executable, usr, usr)


def test_the_deb_is_whole(packages, usr):
    for name in (
        "share/hooke/scene.schema.json",
        "share/hooke/web/index.html",
        "share/hooke/proto/hooke/v1/scene.proto",
        "share/doc/hooke/docs/cli.md",
        "share/bash-completion/completions/hooke",
    ):
        assert (usr / name).stat().st_size > 0
    assert [path for path in usr.rglob("*") if path.is_symlink()] == []
    assert "libgrpc++" in call("dpkg-deb", "--field", packages["deb"], "Depends").stdout


def test_the_wheel_brings_its_programs_and_their_libraries(packages, usr):
    version = Path(packages["deb"]).name.split("_")[1]
    assert Path(packages["wheel"]).name.startswith(f"hooke-{version}-py3-none-manylinux_")
    files = zipfile.ZipFile(packages["wheel"]).namelist()
    assert {"hooke/py.typed", "hooke/v1/scene_pb2.pyi", "hooke/licenses/libsqlite3-0"} <= set(files)
    assert_python_optimizes(pip_install(packages["wheel"]), usr, Path.cwd())
    linked = call("ldd", *Path("venv").absolute().glob("lib/*/site-packages/hooke/bin/*")).stdout
    outside = [name for name, path in re.findall(r"(\S+) => (\S+)", linked) if "/venv/" not in path]
    assert {name.partition(".")[0] for name in outside} <= ON_EVERY_LINUX


def test_a_git_url_uses_the_installed_programs(usr, monkeypatch):
    for folder in ("client/python", "proto"):
        shutil.copytree(PROJECT / folder, Path("repository", folder))
    git = ("git", "-C", "repository", "-c", "user.name=test", "-c", "user.email=test@localhost")
    for command in (["init"], ["add", "."], ["commit", "--message", "All"]):
        call(*git, *command)
    monkeypatch.setenv("PATH", f"{usr}/bin:{os.defpath}")
    python = pip_install(f"git+{Path('repository').absolute().as_uri()}#subdirectory=client/python")
    assert_python_optimizes(python, usr, Path.cwd())


def test_a_cmake_project_links_the_core(usr):
    shutil.copytree(Path(__file__).parent / "consumer", "consumer")
    call("cmake", "-G", "Ninja", "-S", "consumer", "-B", "out", f"-DCMAKE_PREFIX_PATH={usr}")
    call("cmake", "--build", "out")
    # The ball falls for a second, and rises at half its speed.
    assert "t = 1.50  y = 0.250000" in call("out/own_stepper").stdout
    assert str(PROJECT) not in Path("out/build.ninja").read_text()
