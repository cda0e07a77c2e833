"""Stands in for a container engine: a network of namespaces, with this machine's programs."""

import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
ENTRYPOINTS = {"hooke": "hooke-server", "nats": "nats-server"}


def run(*command: str | Path, text: str | None = None) -> str:
    """Returns a command's output. If it fails, so does the check."""
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def wait_for(what: str, condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 180
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.3)


@dataclass
class Container:
    name: str
    image: str
    arguments: list[str]
    environment: dict[str, str]
    # Commands that must succeed inside it.
    probes: list[list[str]]
    host_names: list[str] = field(default_factory=list)
    # The text of its read-only files by their paths, and the paths of its volumes.
    files: dict[str, str] = field(default_factory=dict)
    volumes: list[str] = field(default_factory=list)


class Sandbox:
    """Runs each container with an address of its own, as user 10001, on a read-only root."""

    def __init__(self, folder: Path, containers: list[Container]) -> None:
        self._folder = folder
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        run("mount", "-t", "tmpfs", "none", "/run")  # Where `ip netns` keeps its names.
        run("ip", "link", "add", "hub", "up", "type", "bridge")
        hosts = ["127.0.0.1 localhost"]
        for number, container in enumerate(containers, start=1):
            name, address = container.name, f"10.0.0.{number}"
            run("ip", "netns", "add", name)
            cable = f"link add port{number} up master hub type veth peer eth0 netns {name}"
            run("ip", *cable.split())
            setup = f"link set lo up\nlink set eth0 up\naddress add {address}/24 dev eth0\n"
            run("ip", "-netns", name, "-batch", "-", text=setup)
            hosts.append(" ".join([address, name, *container.host_names]))
        self._hosts = "\n".join(hosts) + "\n"

    def command(self, container: Container, *command: str) -> list[str]:
        """What runs `command` inside a container."""
        words = ["ip", "netns", "exec", container.name, "bwrap", "--clearenv"]
        words += ["--ro-bind", "/usr", "/usr", "--proc", "/proc", "--dev", "/dev"]
        for link in ("lib", "lib64", "bin"):
            words += ["--symlink", f"usr/{link}", f"/{link}"]
        words += ["--perms", "0755", "--dir", "/etc"]
        words += ["--ro-bind", "/etc/alternatives", "/etc/alternatives"]  # Debian finds BLAS there.
        words += ["--ro-bind", str(PROJECT / "build/bin"), "/usr/local/bin"]
        home = self._folder / container.name
        for path, text in {**container.files, "/etc/hosts": self._hosts}.items():
            source = home / path.lstrip("/")
            if not source.exists():
                source.parent.mkdir(parents=True, exist_ok=True)
                source.write_text(text)
            words += ["--perms", "0755", "--dir", str(Path(path).parent)]
            words += ["--ro-bind", str(source), path]
        for path in container.volumes:
            source = home / path.lstrip("/")
            run("install", "-d", "-o", "10001", source)
            words += ["--bind", str(source), path]
        environment = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", **container.environment}
        for key, value in environment.items():
            words += ["--setenv", key, value]
        words += ["--remount-ro", "/", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        return [*words, "setpriv", "--reuid=10001", "--regid=10001", "--clear-groups", *command]

    def start(self, container: Container) -> None:
        program = ENTRYPOINTS[container.image.partition(":")[0]]
        command = self.command(container, program, *container.arguments)
        with (self._folder / f"{container.name}.log").open("a") as log:
            self._processes[container.name] = subprocess.Popen(command, stderr=log)

    def await_ready(self, container: Container) -> None:
        def ready() -> bool:
            if self._processes[container.name].poll() is not None:
                raise ChildProcessError(f"{container.name} has ended")
            return all(succeeds(*self.command(container, *probe)) for probe in container.probes)

        wait_for(f"the probes of {container.name}", ready)

    def stop(self, container: Container) -> None:
        """Sends SIGTERM to its program, which must then end with status 0."""
        wrapper = self._processes.pop(container.name)
        children = Path(f"/proc/{wrapper.pid}/task/{wrapper.pid}/children")
        run("sh", "-c", 'kill -TERM "$0"', children.read_text().split()[0])
        if wrapper.wait(timeout=30) != 0:
            raise ChildProcessError(f"SIGTERM did not end {container.name} cleanly")
