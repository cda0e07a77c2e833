"""The containers that Docker Compose reads from deploy/compose.yaml."""

import json
import re
import shutil
from pathlib import Path

from sandbox import PROJECT, Container, run


def image_health_check() -> list[str]:
    dockerfile = (PROJECT / "deploy/Dockerfile").read_text()
    (command,) = re.findall(r"^HEALTHCHECK .* CMD (.*)$", dockerfile, re.MULTILINE)
    return list(json.loads(command))


def containers(folder: Path) -> list[Container]:
    """`folder` holds `secrets`."""
    for name in ("compose.yaml", ".env", "nats.conf"):
        shutil.copy(PROJECT / "deploy" / name, folder)
    file = folder / "compose.yaml"
    project = json.loads(run("docker-compose", "--file", file, "config", "--format", "json"))
    found = []
    for name, service in project["services"].items():
        files = {}
        for secret in service.get("secrets", []):
            source = Path(project["secrets"][secret["source"]]["file"])
            files[secret["target"]] = source.read_text()
        volumes = []
        for volume in service.get("volumes", []):
            if volume["type"] == "bind":
                files[volume["target"]] = Path(volume["source"]).read_text()
            else:
                volumes.append(volume["target"])
        check = service.get("healthcheck")
        found += [
            Container(
                name=f"{name}-{replica}",
                image=service["image"],
                arguments=service["command"],
                environment=service["environment"],
                probes=[check["test"][1:] if check else image_health_check()],
                host_names=[name],
                files=files,
                volumes=volumes,
            )
            for replica in range(service.get("deploy", {}).get("replicas", 1))
        ]
    return found
