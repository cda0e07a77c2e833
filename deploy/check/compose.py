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
    file = shutil.copy(PROJECT / "deploy/compose.yaml", folder)
    project = json.loads(run("docker-compose", "--file", file, "config", "--format", "json"))
    found = []
    for name, service in project["services"].items():
        files = {}
        for secret in service.get("secrets", []):
            source = Path(project["secrets"][secret["source"]]["file"])
            files[secret["target"]] = source.read_text()
        for config in service.get("configs", []):
            content = project["configs"][config["source"]]["content"]
            files[config["target"]] = content.replace("$$", "$")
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
                volumes=[volume["target"] for volume in service.get("volumes", [])],
            )
            for replica in range(service.get("deploy", {}).get("replicas", 1))
        ]
    return found
