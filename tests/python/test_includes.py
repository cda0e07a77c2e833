"""tools/check-includes, on this project and on small ones that break its rules."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def check(root, files=()):
    for name, included in files:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f'#pragma once\n#include "{included}"\n')
    command = [sys.executable, ROOT / "tools/check-includes", root]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode == 0) == (result.stderr == "")
    return result.stderr


def test_the_project_keeps_its_order():
    assert check(ROOT) == ""


@pytest.mark.parametrize(
    ("name", "included"),
    [
        ("core/model/language/a.cc", "core/model/objective/b.h"),
        ("core/model/mechanics/bodies/a.h", "core/model/mechanics/b.h"),
        ("core/model/limits.h", "core/model/model.h"),
        ("core/optimize/evaluate/a.h", "core/optimize/optimizers/b.h"),
        ("core/optimize/optimizers/a.h", "core/optimize/evaluate/b.h"),
        ("core/jit/a.h", "../system/b.h"),
        ("core/optimize/a.cc", "server/base/b.h"),
        ("server/simulation/a.cc", "server/jobs/b.h"),
        ("server/a.cc", "client/cli/b.h"),
        ("client/cli/a.cc", "core/model/model.h"),
    ],
)
def test_an_include_against_the_order_is_refused(tmp_path, name, included):
    assert check(tmp_path, [(name, included)]).startswith(f"{name}:2: {included} is not")


def test_a_new_folder_needs_a_place(tmp_path):
    assert "no room" in check(tmp_path, [("core/new/a.h", "core/base/b.h")])


def test_a_folder_of_the_core_holds_45_files(tmp_path):
    files = [(f"core/jit/{k}.h", "core/base/b.h") for k in range(46)]
    assert check(tmp_path, files[:45]) == ""
    assert "46 files" in check(tmp_path, files)
