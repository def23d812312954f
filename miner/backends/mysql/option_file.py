"""A MySQL option file, read as the mysql client reads it. No message quotes a line of it."""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from miner.errors import InputError

_CLIENT_GROUPS = ("client", "mysql")
_MARIADB_GROUPS = ("client-server", "client-mariadb", "mariadb-client")
_MOST_NESTED = 10
# A # inside quotes starts no comment, and only there does a backslash hide a quote.
_BEFORE_COMMENT = re.compile(r"""(?:"(?:\\.|[^"])*"?|'(?:\\.|[^'])*'?|[^#"'])*""")
_ESCAPES = dict(zip("btnrs\\\"'", "\b\t\n\r \\\"'", strict=True))


def option_name(written: str) -> str:
    return written.strip().replace("-", "_").removeprefix("loose_").removeprefix("enable_")


class FileOptions(NamedTuple):
    """An option with no value has an empty string."""

    client: dict[str, str]  # of the client's groups, overridden by those of the requested group
    mariadb_tls: dict[str, str]  # the TLS options of MariaDB's groups, if those are not in `client`


def read_options(path: str, group: str | None, is_mariadb: bool) -> FileOptions:
    """Read the groups of the mysql client, or with `is_mariadb` those of the mariadb client."""
    try:
        entries = list(_entries(Path(path).expanduser(), depth=0))
    except OSError as error:
        raise InputError(
            f"The option file {error.filename}: {error.strerror}. Check the path."
        ) from None
    client_groups = _CLIENT_GROUPS + _MARIADB_GROUPS if is_mariadb else _CLIENT_GROUPS
    common = [option for within, option in entries if within in client_groups]
    own = [option for within, option in entries if group and within == group.lower()]
    if not (own if group else common):
        raise InputError(f"The option file {path} has no [{group or 'client'}] group. Add one.")
    # A mysql:// URL may also name a MariaDB server, so these must not be dropped.
    mariadb_tls = {}
    for group_name, option in entries:
        is_skipped = group_name in _MARIADB_GROUPS and group_name not in client_groups
        if is_skipped and option and option[0].lower().startswith(("ssl", "tls")):
            mariadb_tls[option[0]] = option[1]
    return FileOptions(dict(filter(None, common + own)), mariadb_tls)


def _entries(path: Path, depth: int) -> Iterator[tuple[str, tuple[str, str] | None]]:
    """Each option with its group, and each group's heading with None."""
    if depth > _MOST_NESTED:
        raise InputError(f"The option file {path} includes itself. Remove that !include line.")
    if os.name == "posix" and path.is_file() and path.stat().st_mode & stat.S_IWOTH:
        raise InputError(f"Any user can change the option file {path}. Run chmod o-w on it.")
    group = None
    for raw in path.read_text("utf-8-sig", "surrogateescape").split("\n"):
        line = raw.strip(" \t")
        if directive := re.match(r"!\s*include(dir)?\s+(.+)", line):
            named = Path(directive[2])
            for each in sorted(named.iterdir()) if directive[1] else [named]:
                if each == named or each.suffix == ".cnf":
                    yield from _entries(each, depth + 1)
        elif not line or line[0] in "#;!":
            continue
        elif heading := re.match(r"\[(.*?)\s*]", line):
            group = heading[1].lower()
            yield group, None
        elif group is None or line[0] == "[":
            raise InputError(
                f"{path} is no option file. Write [client], then lines such as user=NAME, in UTF-8."
            )
        else:
            name, _, value = _BEFORE_COMMENT.findall(line)[0].partition("=")
            yield group, (option_name(name), _unquoted(value.strip(" \t")))


def _unquoted(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        value = value[1:-1]
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), value)
