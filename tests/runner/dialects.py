"""The SQL that differs between servers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    slow_rows: str  # a condition that takes a tenth of a second a row
    sessions: str  # (id, running statement) of the others in this database
    own_session: str
    lock_holder: str
    kill: str
    impatient: str  # wait for no lock longer than a second
    snapshot: str
    begin_read_committed: tuple[str, ...]
    create_user: str
    drop_user: tuple[str, ...]
    read_only_grants: tuple[str, ...]
    writing_function: str  # erase(), which empties the table victim
    quote: str


MYSQL = Dialect(
    slow_rows="SLEEP(0.1 + 0 * project_id) = 0",
    sessions="SELECT ID, IFNULL(INFO, '') FROM information_schema.PROCESSLIST "
    "WHERE DB = DATABASE() AND ID <> CONNECTION_ID()",
    lock_holder="SELECT IS_USED_LOCK(CONCAT('miner:', LEFT(SHA2(DATABASE(), 256), 40)))",
    own_session="SELECT CONNECTION_ID()",
    begin_read_committed=("SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN"),
    kill="KILL {}",
    impatient="SET SESSION innodb_lock_wait_timeout = 1, lock_wait_timeout = 1",
    snapshot="START TRANSACTION WITH CONSISTENT SNAPSHOT",
    create_user="CREATE USER {user} IDENTIFIED BY '{password}'",
    drop_user=("DROP USER {user}",),
    read_only_grants=("GRANT SELECT ON project_tags TO {user}",),
    writing_function="CREATE FUNCTION erase() RETURNS INT DETERMINISTIC "
    "BEGIN DELETE FROM victim; RETURN 1; END",
    quote="`",
)
POSTGRES = Dialect(
    slow_rows="pg_sleep(0.1 + 0 * project_id) IS NOT NULL",
    # The server cuts a long statement short, so a sleeping one says so at its end.
    sessions="SELECT pid, CASE WHEN wait_event = 'PgSleep' THEN query || ' pg_sleep(' "
    "WHEN state = 'active' THEN query ELSE '' END FROM pg_stat_activity "
    "WHERE datname = current_database() AND pid <> pg_backend_pid() "
    "AND backend_type = 'client backend'",
    lock_holder="SELECT MAX(pid) FROM pg_locks JOIN pg_database ON oid = database "
    "WHERE locktype = 'advisory' AND datname = current_database()",
    own_session="SELECT pg_backend_pid()",
    begin_read_committed=("BEGIN ISOLATION LEVEL READ COMMITTED",),
    kill="SELECT pg_terminate_backend({})",
    impatient="SET lock_timeout = '1s'",
    snapshot="BEGIN ISOLATION LEVEL REPEATABLE READ",
    create_user="CREATE USER {user} PASSWORD '{password}'",
    drop_user=("DROP OWNED BY {user}", "DROP USER {user}"),
    read_only_grants=(
        "REVOKE TEMPORARY ON DATABASE {database} FROM PUBLIC",
        "GRANT SELECT ON project_tags TO {user}",
    ),
    writing_function="CREATE FUNCTION erase() RETURNS INT LANGUAGE SQL "
    "AS 'DELETE FROM victim; SELECT 1'",
    quote='"',
)
DIALECTS = {"mysql": MYSQL, "mariadb": MYSQL, "postgres": POSTGRES}
