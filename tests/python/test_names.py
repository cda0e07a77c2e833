"""A user's text cannot steer the terminal that shows it."""

import json
from pathlib import Path

import pytest
from support import SPRING, cli

import hooke

CONTROLS = "\x1b\x07\x7f\x85\x9b\u061c\u2028\u202e\u2066"
NAME = f"a{CONTROLS}z Jürgen €"


def assert_plain(text):
    assert not set(text) & set(CONTROLS), ascii(text)


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_a_name_stays_text_in_lists_and_records(server, monkeypatch, form):
    monkeypatch.setenv("HOOKE_SERVER", server.address)
    Path("scene.yaml").write_text(f"name: {json.dumps(NAME)}\n{SPRING}")
    cli("session", "create", "scene.yaml")
    job = cli("job", "submit", "scene.yaml").stdout.strip()
    for words in ("check scene.yaml", "session list", "job list", f"job show {job}"):
        shown = cli(*words.split(), "--format", form).stdout
        assert_plain(shown)
        assert "z Jürgen €" in shown
        if form == "json":
            assert json.loads(shown)["name"] == NAME


def test_messages_and_the_log_stay_text(idle_server, monkeypatch):
    Path("scene.yaml").write_text(f"{json.dumps(NAME)}: 1  # \u202e\n{SPRING}")
    assert_plain(cli("check", "scene.yaml", status=2).stderr)
    with pytest.raises(hooke.InputError) as caught:
        hooke.Scene("scene.yaml")
    assert_plain(str(caught.value))
    assert_plain(repr(hooke.Scene(f"name: {json.dumps(NAME)}\n{SPRING}")))

    monkeypatch.setenv("HOOKE_SERVER_TOKENS", f"{NAME}:word")
    for form in ("text", "json"):
        idle_server.start("--log-level", "debug", "--log-format", form)
        with hooke.Client(idle_server.address, token="word") as client:
            client.sessions()
        idle_server.kill()
        log = (idle_server.folder / "log").read_text()
        assert "z Jürgen €" in log
        assert_plain(log)
