"""Starts the containers of one manifest, and uses them. Run it through deploy/check-manifests."""

import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import compose
import kubernetes
from sandbox import PROJECT, Container, Sandbox, run

# Each manifest's containers, the name of any server, and the name of the server for a session.
MANIFESTS = {
    "compose": (compose.containers, "server", "server"),
    "kubernetes": (kubernetes.containers, "hooke.hooke.svc", "hooke-1.hooke-servers.hooke.svc"),
}
REFUSED = 3


def expect(condition: bool, what: str) -> None:
    if not condition:
        raise AssertionError(what)
    print("ok:", what)


def check(kind: str, folder: Path) -> None:
    read, any_server, one_server = MANIFESTS[kind]
    run("ip", "link", "set", "lo", "up")
    run(PROJECT / "deploy/make-secrets", folder / "secrets")
    containers = read(folder)
    token = (folder / "secrets/admin-token").read_text().strip()
    settings = {"HOOKE_TLS_CA": (folder / "secrets/tls.crt").read_text(), "HOOKE_TOKEN": token}
    client = Container("client", "hooke", [], settings, [])
    sandbox = Sandbox(folder, [*containers, client])

    def start(image: str) -> list[Container]:
        chosen = [container for container in containers if container.image.startswith(image)]
        for container in chosen:
            sandbox.start(container)
        for container in chosen:
            sandbox.await_ready(container)
            print("ready:", container.name)
        return chosen

    def hooke(host: str, words: str, example: str = "") -> str:
        scene = (PROJECT / f"examples/{example}.yaml").read_text() if example else ""
        command = sandbox.command(client, "hooke", *words.split(), f"--server={host}:50051")
        return run(*command, text=scene).strip()

    start("nats")
    ours = start("hooke")
    job = hooke(any_server, "job submit -", "triangle")
    result = hooke(one_server, f"job wait {job} --format json")
    expect(json.loads(result)["cost"] < 1e-12, "a worker runs a job")
    session = hooke(one_server, "session create -", "oscillator")
    hooke(one_server, f"session step {session} --to 2")

    stranger = replace(client, environment={**settings, "HOOKE_TOKEN": token[::-1]})
    listing = sandbox.command(stranger, "hooke", "job", "list", f"--server={any_server}:50051")
    status = subprocess.run(listing, capture_output=True, check=False).returncode
    expect(status == REFUSED, "a wrong token is refused")

    for container in ours:
        sandbox.stop(container)
    start("hooke")
    expect(hooke(any_server, f"job wait {job} --format json") == result, "the job is kept")
    sample = json.loads(hooke(one_server, f"session show {session} --format json"))
    expect(sample["t"] == 2, "the session is kept")
    password = (folder / "secrets/nats-password").read_text()
    logs = "".join(log.read_text() for log in folder.glob("*.log"))
    expect(token not in logs and password not in logs, "no secret is logged")


def main(kind: str) -> None:
    if kind not in MANIFESTS:
        sys.exit("Usage: deploy/check-manifests [compose | kubernetes]...")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        try:
            check(kind, Path(name))
        except Exception:
            for log in Path(name).glob("*.log"):
                print(f"== {log.name}", *log.read_text().splitlines()[-10:], sep="\n")
            raise
    print(f"check-manifests: {kind} passed")


if __name__ == "__main__":
    main(sys.argv[1])
