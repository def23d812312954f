"""MySQL's TLS options as a mode and an SSL context, never weaker than the mysql client's."""

import ssl
from collections.abc import Mapping
from enum import IntEnum

from miner.errors import InputError


class Mode(IntEnum):
    DISABLED = 0
    PREFERRED = 1
    REQUIRED = 2
    VERIFY_CA = 3
    VERIFY_IDENTITY = 4


# Other clients' ways to ask for a mode. They can only make it stricter.
_SWITCHES = {
    "ssl": Mode.REQUIRED,
    "ssl_verify_cert": Mode.VERIFY_CA,
    "ssl_check_hostname": Mode.VERIFY_IDENTITY,
    "ssl_verify_identity": Mode.VERIFY_IDENTITY,
    "ssl_verify_server_cert": Mode.VERIFY_IDENTITY,
}
# What a file implies, where no ssl_mode stands beside it.
_IMPLIED = {"ssl_ca": Mode.VERIFY_CA, "ssl_capath": Mode.VERIFY_CA, "ssl_cert": Mode.REQUIRED}
_VERSIONS = {"tlsv1.2": ssl.TLSVersion.TLSv1_2, "tlsv1.3": ssl.TLSVersion.TLSv1_3}
_VALUED = (*_IMPLIED, "ssl_key", "ssl_crl", "ssl_crlpath", "ssl_cipher", "tls_version")
OPTIONS = {"ssl_mode", *_SWITCHES, *_VALUED}


def mode_of(*layers: Mapping[str, str]) -> Mode:
    """A later layer's ssl_mode overrules the earlier layers."""
    mode = Mode.PREFERRED
    for options in layers:
        stated = options.get("ssl_mode", "DISABLED" if _is_on(options, "ssl_disabled") else None)
        if stated is None:
            mode = max([mode, *(meant for name, meant in _IMPLIED.items() if name in options)])
        elif stated.upper() in Mode.__members__:
            mode = Mode[stated.upper()]
        else:
            raise InputError(f"ssl_mode is one of {', '.join(Mode.__members__)}; got {stated!r}.")
        mode = max([mode, *(meant for name, meant in _SWITCHES.items() if _is_on(options, name))])
    return mode


def _is_on(options: Mapping[str, str], switch: str) -> bool:
    return options.get(switch, "0").lower() not in ("0", "false", "no", "off")


def context_for(mode: Mode, options: Mapping[str, str]) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = mode == Mode.VERIFY_IDENTITY
    context.verify_mode = ssl.CERT_REQUIRED if mode >= Mode.VERIFY_CA else ssl.CERT_NONE
    if mode == Mode.DISABLED:
        return context
    if mode >= Mode.VERIFY_CA and not options.keys() & {"ssl_ca", "ssl_capath"}:
        if mode == Mode.VERIFY_CA:  # anyone can get a certificate from a public authority
            raise InputError(
                "VERIFY_CA needs the certificate of the server's authority. Add ssl_ca=PATH, or "
                "use ssl_mode=VERIFY_IDENTITY if a public authority signed for the host's name."
            )
        context.load_default_certs()
    for name in filter(options.__contains__, _VALUED):
        try:
            _apply(context, name, options)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"{name}={options[name]} cannot be used: {cause}. Check it.") from None
    return context


def _apply(context: ssl.SSLContext, name: str, options: Mapping[str, str]) -> None:
    if not (value := options[name]):
        raise ValueError("it is empty")
    if name in ("ssl_ca", "ssl_crl"):
        context.load_verify_locations(cafile=value)
    elif name in ("ssl_capath", "ssl_crlpath"):
        context.load_verify_locations(capath=value)
    elif name in ("ssl_cert", "ssl_key"):
        # Either file may hold both. Without a password, OpenSSL would ask at the terminal.
        context.load_cert_chain(options.get("ssl_cert", value), options.get("ssl_key"), "")
    elif name == "ssl_cipher":
        context.set_ciphers(value)
    elif known := [_VERSIONS[v] for v in value.lower().replace(",", " ").split() if v in _VERSIONS]:
        context.minimum_version, context.maximum_version = min(known), max(known)
    else:
        raise ValueError("it names neither TLSv1.2 nor TLSv1.3")
    if name.startswith("ssl_crl"):
        context.verify_flags |= ssl.VERIFY_CRL_CHECK_CHAIN
