"""The JSON Schema and the completion, against the program itself."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from support import BIN, BUILD, EXAMPLES, PROJECT, call

import hooke

SCHEMA = json.loads((BUILD / "share/hooke/scene.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)


def test_it_is_a_schema_with_the_protos_comments():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    assert "seed of `uniform`" in SCHEMA["properties"]["seed"]["description"]


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_it_accepts_the_examples(path: Path):
    # Editors read YAML 1.2, in which `on` and `no` are words.
    scene = yaml.load(path.read_text(), yaml.BaseLoader)
    VALIDATOR.validate(json.loads(json.dumps(scene).replace('"true"', "true")))


@pytest.mark.parametrize(
    ("text", "good"),
    [
        ("equations: x' = 1", True),
        ("parameters: [{name: k, value: 1}]", True),
        ("parameters: {m: [[1, 2], [3, pi]]}", True),
        ("optimize: {vary: [k, {m: {min: 0}}], fit: {sigma: 0.1}}", True),
        ("integrator: {maxDt: 1}", True),
        ("events: {at: [1, 2], stop: true}", True),
        ("world:", True),
        ("intial: {x: 1}", False),
        ("time: {until: [1, 2]}", False),
        ("seed: 1.5", False),
        ("particles: [{name: a, pinned: perhaps}]", False),
        ("optimize: {vary: {k: {lowest: 0}}}", False),
        ("world: 3", False),
    ],
)
def test_it_agrees_with_the_reader(text, good):
    scene = yaml.safe_load(text)
    assert VALIDATOR.is_valid(scene) == good
    if good:
        hooke.Scene(scene)
    else:
        pytest.raises(hooke.InputError, hooke.Scene, scene)


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("opt", "optimize"),
        ("session re", "rewind"),
        ("run s.yaml --pl", "--plot"),
        ("run s.yaml --format ''", "table csv json"),
        ("run ''", ""),
    ],
)
def test_bash_completes(line, offered):
    script = f"""
        source '{PROJECT}/client/completion/hooke.bash'
        COMP_WORDS=(hooke {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _hooke '{BIN}/hooke'; echo "${{COMPREPLY[*]}}"
    """
    assert call("bash", "-c", script).stdout == offered + "\n"
