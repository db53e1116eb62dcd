"""Certificates that are good for one cluster only."""

from __future__ import annotations

import datetime
import ipaddress
import secrets
import tempfile
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

Files = dict[str, bytes]  # The content of a TLS folder, by file name.

_CLOCK_SKEW = datetime.timedelta(days=1)
_LIFETIME = datetime.timedelta(days=3650)
_PEM = serialization.Encoding.PEM


def _name(text: str) -> Any:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


def _host(text: str) -> Any:
    try:
        return x509.IPAddress(ipaddress.ip_address(text))
    except ValueError:
        return x509.DNSName(text)


class Authority:
    """A certificate authority. Its key is never written or sent, so only it can admit a peer."""

    def __init__(self) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _name(f"OpForge cluster {secrets.token_hex(8)}")
        self._certificate = self._sign(self._name, self._key, x509.BasicConstraints(True, 0))

    def issue(self, holder: str, host: str | None = None) -> Files:
        """Issues a certificate. With a `host`, the holder can serve there as well as connect."""
        key = ec.generate_private_key(ec.SECP256R1())
        hosts = [x509.SubjectAlternativeName([_host(host)])] if host else []
        return {
            "ca.pem": self._certificate,
            "cert.pem": self._sign(_name(holder), key, x509.BasicConstraints(False, None), *hosts),
            "key.pem": key.private_bytes(
                _PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            ),
        }

    def _sign(self, subject: Any, key: Any, *extensions: Any) -> bytes:
        now = datetime.datetime.now(datetime.timezone.utc)
        draft = (
            x509.CertificateBuilder()
            .issuer_name(self._name)
            .subject_name(subject)
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - _CLOCK_SKEW)
            .not_valid_after(now + _LIFETIME)
        )
        for extension in extensions:
            draft = draft.add_extension(extension, isinstance(extension, x509.BasicConstraints))
        return bytes(draft.sign(self._key, hashes.SHA256()).public_bytes(_PEM))


def folder_with(files: Files) -> tempfile.TemporaryDirectory[str]:
    """Writes the files to a temporary folder that only this user can read."""
    folder = tempfile.TemporaryDirectory(prefix="opforge-tls-")
    for name, content in files.items():
        Path(folder.name, name).write_bytes(content)
    return folder
