"""The sql_mode of miner's sessions."""

# These change the grammar, the meaning of '' or CHAR values, or the output of SHOW CREATE TABLE.
# The server lists the parts of a combination mode separately, so ANSI_QUOTES and PIPES_AS_CONCAT,
# on which users' SQL may rely, remain when ANSI or ORACLE is removed.
_INCOMPATIBLE_MODES = {
    "ANSI",
    "DB2",
    "EMPTY_STRING_IS_NULL",
    "MAXDB",
    "MSSQL",
    "MYSQL323",
    "MYSQL40",
    "NO_FIELD_OPTIONS",
    "NO_KEY_OPTIONS",
    "NO_TABLE_OPTIONS",
    "ORACLE",
    "PAD_CHAR_TO_FULL_LENGTH",
    "POSTGRESQL",
}


def build_session_sql_mode(server_sql_mode: str) -> str:
    """Return `server_sql_mode` without the incompatible modes, and with strict inserts."""
    modes = set(filter(None, server_sql_mode.split(","))) - _INCOMPATIBLE_MODES
    return ",".join(sorted(modes | {"STRICT_ALL_TABLES"}))
