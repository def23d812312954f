"""MySQL's error numbers as causes and fixes."""

from miner.errors import InputError, MinerError

# Marks the deliberate overflow with which a statement rejects an ambiguous TIMESTAMP.
AMBIGUOUS_TIMESTAMP = "miner_ambiguous_timestamp"
_OUT_OF_RANGE = 1690
_DUCKDB = "or count outside the server with --engine duckdb"
_DISK_FULL = (3, 14, 1021, 1026, 1030, 1114)

_BAD_INPUT = {
    (1046,): "End the URL with the database's name.",
    (1049,): "Create the database, or correct its name in the URL.",
    (1054,): "Check the column names in --where or --query.",
    (1060,): "Rename one of the two columns of --query with AS.",
    (3666,): "A JSON column must list its tags. Pick them out with --query.",
    (1064, 1241, 1305, 3954): "Check --where or --query.",
    (1103, 1146): "Check --table and the database in the URL.",
    (1792,): "Mining only reads: --where and --query may neither write nor lock.",
}
_FAILURES = {
    (2002, 2003, 2005): "Check the host and port, and that the server is running.",
    (2026, 3159): "Check ssl_mode and the other TLS options in the URL.",
    (1040, 1203, 1226): "A run needs four connections; raise the limit, or try again later.",
    (1045, 1698): "Check the user and the password.",
    (1044, 1142, 1143, 1227, 1370): "Grant the privilege; docs/production.md lists those needed.",
    (0, 1053, 1927, 2006, 2013, 4031): "The connection was lost; run it again.",
    (1205, 1213): "Another session holds a lock; run it again when that has ended.",
    _DISK_FULL: "Free disk space on the server; --engine duckdb needs less there.",
    (1038,): f"Raise sort_buffer_size, {_DUCKDB}.",
    (1153, 1301): "Raise max_allowed_packet on the server.",
    (1290, 1836): "The store must be writable; give a replica as --source.",
    (1665,): f"Set binlog_format to ROW, {_DUCKDB}.",
    (1197,): "Raise max_binlog_cache_size, or store fewer rules.",
    (3100, 3231): "Unless the member has left its group, raise "
    "group_replication_transaction_size_limit, or store fewer rules.",
    (1317,): "Someone stopped the statement on the server; run it again.",
    (1969,): "Raise max_statement_time for this account.",
    (3024,): "Raise max_execution_time for this account.",
}


def translate_login(error: BaseException, name: str) -> MinerError:
    """The driver reports a silent host as a lost connection, and failed TLS as no host."""
    if error.args[:1] in ((2003,), (2013,)):
        error = Exception(2026 if "SSL" in str(error) else 2003, *error.args[1:])
    return translate(error, name)


def translate(error: BaseException, name: str) -> MinerError:
    code, text = error.args[:2] if len(error.args) > 1 else (None, error)
    if code == _OUT_OF_RANGE and AMBIGUOUS_TIMESTAMP in str(text):
        return InputError(
            f"{name}: a TIMESTAMP value falls in the hour that repeats when clocks go back, where "
            "MySQL gives two instants one local time. Select UNIX_TIMESTAMP(column) from its base "
            "table in --query, or for --period select "
            "CONCAT(CAST(column AT TIME ZONE '+00:00' AS DATETIME), 'Z')."
        )
    cause = f"{name}: {str(text).rstrip('.') or 'the connection is closed'}."
    for kind, fixes in ((InputError, _BAD_INPUT), (MinerError, _FAILURES)):
        for codes, fix in fixes.items():
            if code in codes:
                return kind(f"{cause} {fix}")
    return MinerError(cause)
