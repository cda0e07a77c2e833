"""What Debian 12's Docker tools make of deploy/. deploy/check-image builds the image itself."""

import re
import shutil
from pathlib import Path

import yaml
from docker.utils.build import exclude_paths
from support import PROJECT, call


def test_the_build_gets_the_sources_and_no_secret():
    folders = re.findall(r"add_subdirectory\((\w+)\)", (PROJECT / "CMakeLists.txt").read_text())
    wanted = {f"{folder}/CMakeLists.txt" for folder in folders if folder != "tests"}
    wanted |= {"cmake/Install.cmake", "deploy/packages/build.txt", "tools/install-packages"}
    unwanted = {"deploy/secrets/tokens", "tokens", "key.pem", "hooke-data/hooke.db"}
    unwanted |= {".git/config", "build/CMakeCache.txt", "client/web/node_modules/a/b.js"}
    for name in wanted | unwanted:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    patterns = (PROJECT / ".dockerignore").read_text().splitlines()
    sent = exclude_paths(".", [line for line in patterns if not line.startswith("#")])
    assert {name for name in sent if Path(name).is_file()} == wanted


def test_compose_reads_its_manifest_for_another_machine(monkeypatch):
    shutil.copytree(PROJECT / "deploy", "deploy", ignore=shutil.ignore_patterns("secrets"))
    monkeypatch.setenv("HOOKE_PUBLISH", "0.0.0.0")
    monkeypatch.setenv("HOOKE_HTTP_HOST", "lab.example,lab")
    call("deploy/make-secrets")
    read = call("/usr/bin/docker-compose", "-f", "deploy/compose.yaml", "config").stdout
    server = yaml.safe_load(read)["services"]["server"]
    assert server["environment"]["HOOKE_SERVER_HTTP_HOST"] == "lab.example,lab"
    assert "0.0.0.0:8080:8080/tcp" in server["ports"]
    names = call("openssl", "x509", "-in", "deploy/secrets/tls.crt", "-ext", "subjectAltName")
    assert "DNS:lab.example, DNS:lab\n" in names.stdout
