"""Adds to the package what is made from the rest of the project: the messages and the programs.

HOOKE_PROGRAMS names a folder whose `hooke` and `hooke-server` go into the wheel, or is `none` for a
wheel that uses those on PATH. Unset, the wheel takes those in the checkout's build/bin; failing
that it relies on PATH if they are there, and otherwise compiles them.
"""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

PROJECT = Path(__file__).resolve().parents[2]
PROGRAMS = ("hooke", "hooke-server")


def folder_of_programs() -> Path | None:
    chosen = os.environ.get("HOOKE_PROGRAMS")
    if chosen:
        return None if chosen == "none" else Path(chosen).resolve()
    built = PROJECT / "build" / "bin"
    if not (built / PROGRAMS[0]).exists() and all(map(shutil.which, PROGRAMS)):
        return None
    return built


FOLDER = folder_of_programs()


def call(*command: str | Path) -> None:
    try:
        subprocess.run(command, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(
            f"{error}\nBuilding hooke's Python package takes protoc, and either hooke on PATH "
            "or the packages in deploy/packages/build.txt. See docs/install.md."
        ) from error


def add_messages(library: Path) -> None:
    root = PROJECT / "proto"
    protos = [*root.glob("hooke/v1/*.proto"), *root.glob("hooke/pipe/v1/*.proto")]
    if not protos:
        raise SystemExit(f"{root} is missing: build the wheel from a checkout of the whole project")
    call("protoc", f"-I{root}", f"--python_out={library}", f"--pyi_out={library}", *protos)


def add_programs(folder: Path, library: Path) -> None:
    if "HOOKE_PROGRAMS" not in os.environ and not all((folder / n).exists() for n in PROGRAMS):
        call("cmake", "-G", "Ninja", "-S", PROJECT, "-B", folder.parent, "-DHOOKE_TESTS=OFF")
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
        call("cmake", "--build", folder.parent, "--parallel", jobs, "--target", *PROGRAMS)
    target = library / "hooke" / "bin"
    target.mkdir()
    for name in PROGRAMS:
        call("strip", "-o", target / name, folder / name)


class BuildPackage(build_py):
    def run(self) -> None:
        library = Path(self.build_lib)
        # An earlier build may have left programs that this wheel must not hold.
        shutil.rmtree(library / "hooke", ignore_errors=True)
        super().run()
        if self.editable_mode:
            raise SystemExit("to work on the package, use ./dev python")
        add_messages(library)
        if FOLDER is not None:
            add_programs(FOLDER, library)


# The programs tie a wheel to a platform, but to no version of Python.
PLATFORM = "any" if FOLDER is None else sysconfig.get_platform()

setup(cmdclass={"build_py": BuildPackage}, options={"bdist_wheel": {"plat_name": PLATFORM}})
