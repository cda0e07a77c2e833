"""A batch's results as one table."""

import math

import pytest
from support import SPRING, cli

import hooke

# The best `w` is [target, cost*2].
AIM = {
    "parameters": {"target": 1, "cost": 1, "w": [0, 0]},
    "equations": ["x' = w[0]", "y' = w[1]"],
    "initial": {"x": 0, "y": 0},
    "time": {"until": 1},
    "optimize": {"vary": ["w"], "minimize": "(x - target)^2 + (y - 2*cost)^2"},
}


def test_a_row_has_what_was_set_and_what_was_found(client):
    assert list(client.jobs().to_pandas())[:4] == ["id", "label", "state", "cost"]
    scenes = [hooke.Scene(AIM, set={"target": target, "w": [1, 2]}) for target in (0.25, "pi")]
    jobs = client.submit_all(scenes, set={"cost": 3}, method="rk4", dt=0.5)
    for job in jobs:
        job.wait()
    client.submit(SPRING, dt=0.001, until=1e9).cancel()
    table = client.jobs().to_pandas()
    assert list(table["id"][:2]) == [job.id for job in jobs]
    assert list(table["state"]) == ["succeeded", "succeeded", "cancelled"]
    assert list(table["target"][:2]) == [0.25, "pi"]
    first = table.loc[0, ["w[1]", "set.cost", "integrator.method", "converged"]]
    assert list(first) == [2, 3, "rk4", True]
    assert list(table["best.w[0]"][:2]) == pytest.approx([0.25, math.pi])
    assert list(table["best.w[1]"]) == pytest.approx([6, 6, math.nan], nan_ok=True)
    assert list(table["cost"]) == pytest.approx([0, 0, math.nan], abs=1e-9, nan_ok=True)
    assert table.loc[2, "time.until"] == 1e9


def test_the_command_line_records_its_grid(server, client, tmp_path):
    (tmp_path / "spring.yaml").write_text(SPRING)
    flags = ("--vary", "k=3,5", "--set", "x = 2", "--until", "0.5", "--server", server.address)
    cli("job", "submit", "spring.yaml", *flags)
    server.kill()
    server.start()
    assert [job.settings for job in client.jobs()] == [
        {"x": 2, "k": k, "time.until": 0.5} for k in (3, 5)
    ]


def test_a_long_list_is_left_out(client):
    scene = AIM | {"parameters": AIM["parameters"] | {"unused": [0]}}
    job = client.submit(scene, set={"unused": range(10_000), "target": 2})
    assert job.status().settings == {"target": 2}
