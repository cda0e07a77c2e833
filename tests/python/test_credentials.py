import re
from pathlib import Path

import pytest
from support import SPRING, call

import hooke

ANN, BOB = "a" * 32, "b" * 32


def certificate(name):
    """Signed by itself, so it is its own authority."""
    call(
        *("openssl", "req", "-x509", "-nodes", "-days", "1"),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
        *("-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"),
        *("-keyout", f"{name}.key", "-out", f"{name}.pem"),
    )


def listen_with_tls(server, *flags):
    certificate("server")
    server.address = "127.0.0.1:0"
    log = server.start("--tls-cert", "server.pem", "--tls-key", "server.key", *flags)
    return re.search(r"127\.0\.0\.1:\d+", log)[0]


def test_each_token_sees_its_own(idle_server, monkeypatch):
    Path("tokens").write_text(f"ann:{ANN}\nbob:{BOB}\n")
    address = listen_with_tls(idle_server, "--tokens-file", "tokens")
    session = hooke.Client(address, token=ANN, tls_ca="server.pem").session(SPRING)
    Path("token").write_text(f"\ufeff{BOB}\r\n")
    monkeypatch.setenv("HOOKE_SERVER", f"tls://{address}")
    monkeypatch.setenv("HOOKE_TLS_CA", Path("server.pem").read_text())
    monkeypatch.setenv("HOOKE_TOKEN_FILE", "token")
    with pytest.raises(hooke.NotFoundError):
        hooke.Client().attach(session.id)
    assert hooke.Client(token=ANN).attach(session.id).step(to=1).t == 1
    with pytest.raises(hooke.ServerError) as caught:
        hooke.Client(token="c" * 32).run(SPRING)
    assert caught.value.reason == "UNAUTHENTICATED"
    assert hooke.Client("").run(SPRING).t[-1] == 1


def test_mutual_tls(idle_server):
    certificate("ann")
    address = listen_with_tls(idle_server, "--client-ca", "ann.pem")
    ann = {"tls_cert": Path("ann.pem"), "tls_key": "ann.key"}
    assert hooke.Client(address, tls_ca="server.pem", **ann).run(SPRING).t[-1] == 1
    for refused in ({"tls_ca": "server.pem"}, {"tls_ca": "ann.pem", **ann}):
        with pytest.raises(hooke.ServerError, match="cannot reach"):
            hooke.Client(address, **refused).run(SPRING)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-8-sig"])
def test_files_may_be_in_any_unicode_encoding(idle_server, monkeypatch, encoding):
    certificate("ann")
    monkeypatch.setenv("HOOKE_SERVER_TOKENS", f"ann:{ANN}")
    address = listen_with_tls(idle_server, "--client-ca", "ann.pem")
    Path("token").write_text(ANN + "\n")
    files = {"TLS_CA": "server.pem", "TLS_CERT": "ann.pem", "TLS_KEY": "ann.key"}
    for variable, name in (files | {"TOKEN_FILE": "token"}).items():
        Path(name).write_text(Path(name).read_text(), encoding, newline="\r\n")
        monkeypatch.setenv(f"HOOKE_{variable}", name)
    assert hooke.Client(address).sessions() == []


def test_a_token_travels_in_the_clear_only_if_it_is_allowed_to(idle_server):
    idle_server.address = "127.0.0.1:0"
    # This server, in a spelling that the client does not know to be this machine.
    address = "ipv4:" + re.search(r"127\.0\.0\.1:\d+", idle_server.start())[0]
    with pytest.raises(hooke.InputError, match="unencrypted"):
        hooke.Client(address, token=ANN).run(SPRING)
    assert hooke.Client(address, token=ANN, insecure=True).run(SPRING).t[-1] == 1


@pytest.mark.parametrize(
    ("credentials", "words"),
    [
        ({"tls_ca": "missing.pem"}, "tls_ca: cannot read"),
        ({"tls_ca": __file__.replace("test_credentials", "support")}, "not in the PEM format"),
        ({"tls_key": "-----BEGIN"}, "both tls_cert and tls_key"),
        ({"token": "two\nlines"}, "one word"),
    ],
)
def test_bad_credentials_are_named(credentials, words):
    with pytest.raises(hooke.InputError, match=words):
        hooke.Client("unix:none", **credentials).run(SPRING)
