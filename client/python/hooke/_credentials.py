"""TLS and tokens, by the command line's rules."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from hooke._errors import InputError
from hooke._relay import Endpoint

Pem: TypeAlias = str | os.PathLike[str]
"""The path of a PEM file, or its text."""


def _is_local(address: str) -> bool:
    host = address.rpartition(":")[0]
    loopback = host.startswith("127.") and host.replace(".", "").isdigit()
    return loopback or host in ("localhost", "[::1]") or address.startswith("unix:")


def _read(path: Pem, origin: str) -> str:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        # It is not quoted, since it may be a secret in the wrong place.
        raise InputError(f"{origin}: cannot read that file: {error.strerror}") from None
    return data.decode(json.detect_encoding(data), errors="replace")


def _pem(given: Pem | None, name: str) -> bytes | None:
    variable = f"HOOKE_{name.upper()}"
    origin, value = (name, given) if given else (variable, os.getenv(variable))
    if not value:
        return None
    pem = os.fspath(value)
    if "-----BEGIN" not in pem:
        pem = _read(value, origin)
    if "-----BEGIN" not in pem:
        raise InputError(f"{origin}: {value} is not in the PEM format")
    return pem.removeprefix("\ufeff").encode(errors="replace")


@dataclass(frozen=True, repr=False)
class Credentials:
    """Whatever is not given comes from the environment."""

    token: str | None
    tls_ca: Pem | None
    tls_cert: Pem | None
    tls_key: Pem | None
    insecure: bool

    def prepare(
        self, address: str, options: Sequence[tuple[str, int]]
    ) -> tuple[Endpoint, list[tuple[str, str]]]:
        """Where to connect, and the metadata for each call."""
        ca = _pem(self.tls_ca, "tls_ca")
        cert, key = _pem(self.tls_cert, "tls_cert"), _pem(self.tls_key, "tls_key")
        if (cert is None) != (key is None):
            raise InputError("give both tls_cert and tls_key, or neither")
        target = address.removeprefix("tls://")
        token = self._token()
        metadata = [("authorization", f"Bearer {token}")] if token else []
        if _is_local(target):
            options = [*options, ("grpc.enable_http_proxy", 0)]
        if target != address or ca or cert:
            return Endpoint(target, options, (ca, key, cert)), metadata
        if token and not (_is_local(target) or self.insecure or os.getenv("HOOKE_INSECURE") == "1"):
            raise InputError(
                f"the token would travel to {address} unencrypted; "
                f"use tls://{address}, or allow it with insecure=True"
            )
        return Endpoint(target, options), metadata

    def _token(self) -> str:
        token = self.token or os.getenv("HOOKE_TOKEN") or ""
        if not token and (path := os.getenv("HOOKE_TOKEN_FILE")):
            token = _read(path, "HOOKE_TOKEN_FILE")
        token = token.strip()
        if " " in token or not (token.isascii() and token.isprintable()):
            raise InputError("a token is one word of ASCII letters, digits and signs")
        return token
