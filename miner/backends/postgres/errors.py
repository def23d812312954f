"""PostgreSQL's error states as causes and fixes."""

import psycopg

from miner.errors import InputError, MinerError

_DUCKDB = "or count outside the server with --engine duckdb"
_LOST = "The connection was lost; run it again."
_ONLY_READS = "Mining only reads: --where and --query may neither write nor lock."
_ROW_SECURITY = (
    "Give the account BYPASSRLS to read all rows, or add --enable-row-security to read only those "
    "that its policies allow."
)

# A state, or the two characters of a class of states. The first match decides.
_FIXES: dict[tuple[str, ...], tuple[type[MinerError], str]] = {
    ("42501",): (MinerError, "Grant the privilege; docs/production.md lists those needed."),
    ("42P01",): (InputError, "Check --table, with its schema, and the database in the URL."),
    ("42702", "42703"): (InputError, "Check the column names in --where or --query."),
    ("3F000",): (InputError, "Create the schema, or correct the account's search_path."),
    ("25006",): (InputError, f"{_ONLY_READS} The store must be writable."),
    ("22021", "22P05"): (InputError, "Tags must be UTF-8 that the database's encoding can hold."),
    ("0A", "21", "22", "42"): (InputError, "Check --where or --query."),
    ("08", "57P", "25P03"): (MinerError, _LOST),
    ("55P03", "40P01"): (MinerError, "Another session holds a lock; run it again when it ends."),
    ("40001",): (MinerError, "Run it again; on a standby, raise max_standby_streaming_delay."),
    ("53100",): (MinerError, f"Free disk space on the server, {_DUCKDB}."),
    ("53200",): (MinerError, f"Raise --min-support, {_DUCKDB}."),
    ("53400",): (MinerError, f"Raise temp_file_limit for this account, {_DUCKDB}."),
    ("57014",): (
        MinerError,
        "Unless someone cancelled it, raise this account's statement_timeout.",
    ),
}
# A failed login has no state, only the words of the server or of libpq.
_LOGIN_FIXES: dict[str, tuple[type[MinerError], str]] = {
    "password": (MinerError, "Check the user and the password."),
    "pg_hba.conf": (MinerError, "Allow this host and account in pg_hba.conf."),
    'FATAL: role "': (MinerError, "Check the user and the password."),
    "does not exist": (InputError, "Create the database, or correct its name in the URL."),
    "invalid ": (InputError, "Check the URL's options."),
    "SSL": (MinerError, "Check sslmode and the certificates in the URL."),
    "FATAL": (MinerError, "The server refused the login."),
    "": (MinerError, "Check the host and port, and that the server is running."),
}


def translate(error: BaseException, name: str) -> MinerError:
    cause = f"{name}: {_cause(error)}."
    # The message is localized and its state is that of any missing privilege.
    if isinstance(error, psycopg.Error) and error.diag.source_function == "check_enable_rls":
        return MinerError(f"{cause} {_ROW_SECURITY}")
    if state := getattr(error, "sqlstate", None):
        for states, (kind, fix) in _FIXES.items():
            if state.startswith(states):
                return kind(f"{cause} {fix}")
    elif isinstance(error, psycopg.DataError):  # raised by the driver, before anything is sent
        return InputError(f"{cause} Remove it from the tag, or use another kind of store.")
    elif isinstance(error, psycopg.OperationalError):
        return MinerError(f"{cause} {_LOST}")
    return MinerError(cause)


def translate_login(error: BaseException, name: str) -> MinerError:
    cause = _cause(error)
    kind, fix = next(found for sign, found in _LOGIN_FIXES.items() if sign in cause)
    return kind(f"{name}: {cause.rpartition('failed: ')[2].removeprefix('FATAL: ')}. {fix}")


def _cause(error: BaseException) -> str:
    """The first line. Those after it quote the statement."""
    return " ".join(str(error).partition("\n")[0].split()).rstrip(".")
