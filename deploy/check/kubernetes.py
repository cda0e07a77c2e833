"""The pods that a real control plane makes of deploy/kubernetes."""

import base64
import json
import re
import secrets
import subprocess
from pathlib import Path
from typing import Any

from sandbox import PROJECT, Container, run, succeeds, wait_for

Object = dict[str, Any]


def start_control_plane(folder: Path, kubectl: list[str]) -> list[subprocess.Popen[bytes]]:
    token, key = secrets.token_hex(), folder / "accounts.key"
    run("openssl", "genrsa", "-out", key)
    (folder / "users.csv").write_text(f"{token},admin,admin,system:masters\n")
    cluster = {"server": "https://127.0.0.1:6443", "certificate-authority": "apiserver.crt"}
    config = {
        "clusters": [{"name": "check", "cluster": cluster}],
        "users": [{"name": "check", "user": {"token": token}}],
        "contexts": [{"name": "check", "context": {"cluster": "check", "user": "check"}}],
        "current-context": "check",
    }
    (folder / "kubeconfig").write_text(json.dumps(config))

    def start(program: str, flags: str) -> subprocess.Popen[bytes]:
        with (folder / f"{program}.log").open("w") as log:
            return subprocess.Popen([program, *flags.split()], cwd=folder, stderr=log)

    processes = [
        start("etcd", "--data-dir=etcd"),
        start(
            "kube-apiserver",
            "--etcd-servers=http://127.0.0.1:2379 --cert-dir=. --token-auth-file=users.csv"
            " --bind-address=127.0.0.1 --advertise-address=10.1.0.1"
            " --service-cluster-ip-range=10.2.0.0/24"
            f" --service-account-key-file={key.name} --service-account-signing-key-file={key.name}"
            " --service-account-issuer=check --watch-cache=false",  # The cache needs a newer etcd.
        ),
    ]
    wait_for("the API server", lambda: succeeds(*kubectl, "get", "--raw=/readyz"))
    flags = "--kubeconfig=kubeconfig --leader-elect=false --secure-port=0"
    return [*processes, start("kube-controller-manager", flags)]


def apply_manifests(folder: Path) -> list[Object]:
    """Returns what is in the namespace once the controllers have made every pod."""
    kubectl = ["kubectl", f"--kubeconfig={folder}/kubeconfig", f"--cache-dir={folder}/cache"]
    processes = start_control_plane(folder, kubectl)
    kubectl += ["--namespace=hooke", "--warnings-as-errors"]
    print(run(*kubectl, "apply", "--validate=strict", "-k", PROJECT / "deploy/kubernetes"), end="")
    run(*kubectl, "create", "secret", "generic", "hooke", f"--from-file={folder}/secrets")

    def get(kinds: str) -> list[Object]:
        return list(json.loads(run(*kubectl, "get", kinds, "--output=json"))["items"])

    wanted: int = sum(item["spec"]["replicas"] for item in get("deployments,statefulsets"))
    wait_for("pods that pass admission", lambda: len(get("pods")) == wanted)
    objects = get("pods,services,secrets,configmaps")
    for process in processes:
        process.kill()
    return objects


def data_of(objects: list[Object], kind: str, name: str) -> dict[str, str]:
    (data,) = (o["data"] for o in objects if (o["kind"], o["metadata"]["name"]) == (kind, name))
    return {k: base64.b64decode(v).decode() if kind == "Secret" else v for k, v in data.items()}


def environment_of(pod: Object, objects: list[Object]) -> dict[str, str]:
    values: dict[str, str] = {}
    for entry in pod["spec"]["containers"][0]["env"]:
        source = entry.get("valueFrom", {})
        if secret := source.get("secretKeyRef"):
            value = data_of(objects, "Secret", secret["name"])[secret["key"]]
        elif reference := source.get("fieldRef"):
            value = pod["metadata"][reference["fieldPath"].removeprefix("metadata.")]
        else:
            value = re.sub(r"\$\((\w+)\)", lambda name: values[name[1]], entry["value"])
        values[entry["name"]] = value
    return values


def probes_of(pod: Object) -> list[list[str]]:
    """They go to the pod's address, as the kubelet's do."""
    spec, host = pod["spec"]["containers"][0], pod["metadata"]["name"]
    ports = {port["name"]: port["containerPort"] for port in spec["ports"]}
    probes = []
    for probe in (value for key, value in spec.items() if key.endswith("Probe")):
        if get := probe.get("httpGet"):
            url = f"http://{host}:{ports[get['port']]}{get['path']}"
            probes.append(["wget", "-q", "--tries=1", "-O", "/dev/null", url])
        else:
            probes.append(["bash", "-c", f": </dev/tcp/{host}/{ports[probe['tcpSocket']['port']]}"])
    return probes


def container_of(pod: Object, objects: list[Object]) -> Container:
    (spec,) = pod["spec"]["containers"]
    name = pod["metadata"]["name"]
    container = Container(
        name, spec["image"], spec["args"], environment_of(pod, objects), probes_of(pod)
    )
    for service in (item for item in objects if item["kind"] == "Service"):
        if service["spec"]["selector"].items() <= pod["metadata"]["labels"].items():
            container.host_names.append(service["metadata"]["name"])
            if pod["spec"].get("subdomain") == service["metadata"]["name"]:
                container.host_names.append(f"{name}.{pod['spec']['subdomain']}")
    suffix = f".{pod['metadata']['namespace']}.svc"
    container.host_names += [host + suffix for host in container.host_names]
    volumes = {volume["name"]: volume for volume in pod["spec"].get("volumes", [])}
    for mount in spec.get("volumeMounts", []):
        volume, files = volumes[mount["name"]], {}
        if secret := volume.get("secret"):
            data = data_of(objects, "Secret", secret["secretName"])
            files = {item["path"]: data[item["key"]] for item in secret["items"]}
        elif config := volume.get("configMap"):
            files = data_of(objects, "ConfigMap", config["name"])
        else:
            container.volumes.append(mount["mountPath"])
        container.files |= {f"{mount['mountPath']}/{path}": text for path, text in files.items()}
    return container


def containers(folder: Path) -> list[Container]:
    """`folder` holds `secrets`."""
    objects = apply_manifests(folder)
    return [container_of(item, objects) for item in objects if item["kind"] == "Pod"]
