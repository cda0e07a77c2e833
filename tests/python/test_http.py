"""The API over HTTP, as a gRPC-Web client uses it."""

import http.client
import re
import ssl
from pathlib import Path

import pytest
from support import SPRING, call, eventually

import hooke
from hooke.v1 import job_service_pb2, session_service_pb2

OPENSSL = (
    *("openssl", "req", "-x509", "-nodes", "-days", "1", "-utf8"),
    *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
)
UPN = "otherName:1.3.6.1.4.1.311.20.2.3;UTF8:"

# Subjects and alternative names, by the owner that they give.
HOLDERS = {
    "Doe, Jane": ("/CN=Doe, Jane", "DNS:unused.example"),
    "ann+lab@example.com": (r"/CN=ann\+lab@example.com", "DNS:unused.example"),
    "Jürgen": ("/CN=Jürgen", "DNS:unused.example"),
    "lab.example": ("/O=Lab", "DNS:lab.example"),
    "bob@example.com": ("/O=Lab", "RID:1.2.3,email:bob@example.com"),
    "::1": ("/O=Lab", "IP:::1"),
    "cy@lab": ("/O=Lab", UPN + "cy@lab"),
    "di@lab": ("/O=Lab", UPN + "di@lab"),
}


def post(connection, method, request, headers=()):
    """The bytes of the answer, and its gRPC status."""
    message = request.SerializeToString()
    connection.request(
        "POST",
        f"/hooke.v1.{method}",
        len(message).to_bytes(5, "big") + message,
        {"Content-Type": "application/grpc-web+proto", **dict(headers)},
    )
    body = connection.getresponse().read()
    return body, int(re.search(rb"grpc-status: (\d+)", body)[1])


def viewer_address(log):
    return re.search(r"the viewer is at \w+://([^/]+)", log)[1]


def test_a_deadline_ends_the_call(idle_server):
    log = idle_server.start("--http", "127.0.0.1:0", "--metrics", "127.0.0.1:0")
    connection = http.client.HTTPConnection(viewer_address(log), timeout=60)
    metrics = http.client.HTTPConnection(re.search(r"metrics on (\S+)", log)[1])
    job = hooke.Client(idle_server.address).submit(SPRING, dt=0.001, until=1e9)

    def wait(timeout):
        request = job_service_pb2.WaitJobRequest(name=f"jobs/{job.id}")
        return post(connection, "JobService/WaitJob", request, {"grpc-timeout": timeout})[1]

    def nobody_waits():
        metrics.request("GET", "/metrics")
        return b"\nhooke_calls_under_way 0\n" in metrics.getresponse().read()

    assert [wait(short) for short in ("200m", "1n", "0S")] == [4, 4, 4]
    eventually(nobody_waits)
    job.cancel()
    assert [wait(long) for long in ("99999999H", "1M", "50000000u")] == [0, 0, 0]
    assert [wait(bad) for bad in ("5", "-1S", "1.5S", "S")] == [3, 3, 3, 3]


def test_a_certificate_is_one_owner_on_both_ports(idle_server):
    own = ("-subj", "/CN=server", "-addext", "subjectAltName=IP:127.0.0.1")
    call(*OPENSSL, *own, "-keyout", "server.key", "-out", "server.pem")
    idle_server.address = "127.0.0.1:0"
    log = idle_server.start(
        *("--tls-cert", "server.pem", "--tls-key", "server.key", "--client-ca", "server.pem"),
        *("--http", "127.0.0.1:0", "--log-level", "debug"),
    )
    address = re.search(r"listening on (\S+)", log)[1]

    def connect(subject, alternatives):
        names = ("-subj", subject, "-addext", f"subjectAltName={alternatives}")
        signer = ("-CA", "server.pem", "-CAkey", "server.key")
        call(*OPENSSL, *names, *signer, "-keyout", "own.key", "-out", "own.pem")
        context = ssl.create_default_context(cafile="server.pem")
        context.load_cert_chain("own.pem", "own.key")
        return (
            hooke.Client(address, tls_ca="server.pem", tls_cert="own.pem", tls_key="own.key"),
            http.client.HTTPSConnection(viewer_address(log), context=context),
        )

    listing = ("SessionService/ListSessions", session_service_pb2.ListSessionsRequest())
    for owner, names in HOLDERS.items():
        client, browser = connect(*names)
        with client:
            session = client.session(SPRING)
        body, status = post(browser, *listing)
        assert (status, re.findall(rb"sessions/(\w{12})", body)) == (0, [session.id.encode()])
        assert Path(idle_server.folder, "log").read_text().count(f'owner="{owner}"') == 2

    client, browser = connect("/O=Nameless", "RID:1.2.3")
    assert post(browser, *listing)[1] == 16
    with pytest.raises(hooke.ServerError, match="has a name"):
        client.sessions()
