"""The keys that Flower needs: one by which a node is known, and one for a link's TLS."""

import datetime
import ipaddress
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from .pipe import Pipe

PEM = serialization.Encoding.PEM


def load_key(text: str) -> ec.EllipticCurvePrivateKey:
    key = serialization.load_pem_private_key(text.encode(), None)
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        raise ValueError("The key is not on an elliptic curve.")
    return key


def private_text(key: ec.EllipticCurvePrivateKey) -> str:
    form = serialization.PrivateFormat.PKCS8
    return key.private_bytes(PEM, form, serialization.NoEncryption()).decode()


def run_keys(pipe: Pipe, _settings: dict[str, Any]) -> None:
    node, tls = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    public = node.public_key().public_bytes(PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    pipe.write(
        "keys", node_public=public.decode(), node_key=private_text(node), tls_key=private_text(tls)
    )


def run_certificate(pipe: Pipe, settings: dict[str, Any]) -> None:
    """A self-signed certificate for one host. Sites trust it because their study holds it."""
    key = load_key(settings["tls_key"])
    host: x509.GeneralName
    try:
        host = x509.IPAddress(ipaddress.ip_address(settings["host"]))
    except ValueError:
        host = x509.DNSName(settings["host"])
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Understudy coordinator")])
    today = datetime.datetime.now(datetime.UTC)
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(today - datetime.timedelta(days=1))
        .not_valid_after(today + datetime.timedelta(days=365))
        .add_extension(x509.SubjectAlternativeName([host]), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pipe.write("certificate", certificate.public_bytes(PEM))
