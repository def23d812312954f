"""Database URLs: read without echoing them, and shown without their secrets."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import parse_qsl

import sqlalchemy as sa

from miner.backends.registry import BACKENDS, backend_of
from miner.errors import InputError

type Target = str | os.PathLike[str] | sa.URL | sa.Engine

_SCHEMES = {"postgres": "postgresql", "mariadb+pymysql": "mariadb"}
# SQLAlchemy drops an option that is empty, and without one of these a login may be less safe.
_NEVER_EMPTY = re.compile(r"ssl.*|tls.*|read.default.file|(unix.)?socket", re.IGNORECASE)
_FILE = re.compile(r"([a-z]:[\\/])?[^:@]+\.(db|sqlite3?)", re.IGNORECASE)
_FORM = (
    "Write mysql://user:password@host/database, postgresql://user:password@host/database "
    "or the path of a .db file, with any @ in a password as %40."
)


def parse_url(text: str | os.PathLike[str] | sa.URL) -> sa.URL:
    text = os.fspath(text) if isinstance(text, os.PathLike) else text
    if isinstance(text, str) and _FILE.fullmatch(text):
        text = sa.URL.create("sqlite", database=text)
    try:
        url = sa.make_url(text)
    except sa.exc.ArgumentError, ValueError:
        # The parser's own message quotes the URL, password included.
        raise InputError(f"The database URL cannot be read. {_FORM}") from None
    scheme = _SCHEMES.get(url.drivername, url.drivername)
    url = url.set(drivername=BACKENDS[scheme].driver if scheme in BACKENDS else scheme)
    if scheme == "mariadb" and any(re.fullmatch("read.default.file", key) for key in url.query):
        # Both schemes share one driver, so an option keeps the choice of option-file groups.
        url = url.update_query_dict({"read_default_client": "mariadb"})
    backend = BACKENDS.get(url.get_backend_name())
    if backend and backend.driver and not is_server(url):
        if url.host or url.username:
            raise InputError("A SQLite URL has three slashes before the file: sqlite:///file.db.")
        return (
            url if is_in_memory(url) else url.set(database=str(Path(url.database or "").resolve()))
        )
    # After a bare @, the rest of the password is taken for the host or the database.
    is_cut = isinstance(text, str) and url.password and text.split(":", 2)[2].count("@") > 1
    if is_cut or not (backend and backend.driver) or "@" in f"{url.host}{url.database}":
        raise not_taken()
    options = text.rpartition("@")[2].partition("?")[2] if isinstance(text, str) else ""
    for key, value in parse_qsl(options, keep_blank_values=True):
        if not value and (found := _NEVER_EMPTY.fullmatch(key)):
            name = re.split(r"[^\w-]", found[0])[0]
            raise InputError(f"The URL's option {name} is empty. Give it a value, or remove it.")
    return url


def url_of(target: Target) -> sa.URL:
    return parse_url(target.url if isinstance(target, sa.Engine) else target)


def not_taken() -> InputError:
    return InputError(f"The database URL is not one that miner takes. {_FORM}")


def is_server(url: sa.URL) -> bool:
    return backend_of(url).engine is not None


def is_in_memory(url: sa.URL) -> bool:
    return not is_server(url) and url.database in (None, "", ":memory:")


def is_missing_file(url: sa.URL) -> bool:
    return not (is_server(url) or is_in_memory(url) or Path(url.database or "").exists())


def check_file_writable(url: sa.URL) -> None:
    """The file need not exist yet. Its folder takes the log and the lock."""
    file = Path(url.database or "")
    for path in (file.parent, file) if file.exists() else (file.parent,):
        if not os.access(path, os.W_OK):
            raise InputError(f"Cannot write to {path}. Check that it exists, and its permissions.")


def shown(url: sa.URL) -> str:
    """The URL without its password or options, any of which may be a secret."""
    bare = sa.URL.create(
        url.get_backend_name(), url.username, None, url.host, url.port, url.database
    )
    return bare.render_as_string()


def recorded_options(url: sa.URL) -> dict[str, str]:
    """The options that choose the server, the schema and TLS. Any other may be a secret."""
    pattern = backend_of(url).database.recorded_options
    return {key: all[-1] for key, all in url.normalized_query.items() if re.fullmatch(pattern, key)}


def schema_of(url: sa.URL) -> str | None:
    return backend_of(url).database.schema_in(url)


def with_options(target: Target, recorded: Mapping[str, str], alone: bool) -> Target:
    """The target with a run's options, in place of its own or else under them."""
    url = url_of(target)
    own = recorded_options(url)
    options = dict(recorded) if alone else {**recorded, **own}
    if options == own:
        return target
    return url.difference_update_query(own).update_query_dict(options)
