import os
import subprocess
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HOOKE_BUILD", PROJECT / "build")).resolve()
BIN = BUILD / "bin"
EXAMPLES = PROJECT / "examples"

# x is cos(sqrt(k)*t), and the best k is (2*pi/3)^2.
SPRING = """\
parameters: {k: 1}  # stiffness
equations:
  - x'' = -k*x
initial: {x: 1}
time: {until: 1}
optimize: {vary: [k], minimize: (x + 0.5)^2}
"""

# x is 1/(1/x0 - t).
BLOW_UP = {"equations": ["x' = x^2"], "initial": {"x": 1}, "time": {"until": 2, "every": 0.25}}


def call(*command, status=0, **options):
    """Runs a program, which must exit with `status`."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


def cli(*arguments, **options):
    return call(BIN / "hooke", *arguments, **options)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in a minute"
        time.sleep(0.01)
