"""Certificates for a test's own servers."""

import datetime
import ipaddress
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM, DAY = serialization.Encoding.PEM, datetime.timedelta(1)


@dataclass
class Certificate:
    path: Path  # of a file that holds the key too
    key: ec.EllipticCurvePrivateKey
    signed: x509.Certificate


def issue(path, authority=None):
    """For the address 127.0.0.1 and no host name. Without an authority, it is one."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, path.stem)])
    issuer, signer = (authority.signed.subject, authority.key) if authority else (name, key)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    serial = x509.random_serial_number()
    signed = (
        x509.CertificateBuilder(issuer, name, key.public_key(), serial, now - DAY, now + DAY)
        .add_extension(address if authority else x509.BasicConstraints(True, None), critical=False)
        .sign(signer, hashes.SHA256())
    )
    secret = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(signed.public_bytes(PEM) + secret)
    path.chmod(0o600)
    return Certificate(path, key, signed)


def revoke(path, authority, *certificates):
    yesterday = datetime.datetime.now(datetime.UTC) - DAY
    listed = x509.CertificateRevocationListBuilder(
        authority.signed.subject, yesterday, yesterday + 2 * DAY
    )
    for each in certificates:
        entry = x509.RevokedCertificateBuilder(each.signed.serial_number, yesterday)
        listed = listed.add_revoked_certificate(entry.build())
    path.write_bytes(listed.sign(authority.key, hashes.SHA256()).public_bytes(PEM))
