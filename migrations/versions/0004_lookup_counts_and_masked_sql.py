"""Record what each lookup table contributed to a run, and mask the secrets in stored SQL."""

import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import context, op

revision = "0004"
down_revision = "0003"


def build_text_type() -> sa.Text:
    """Return text that compares by code point, trailing spaces included."""
    dialect = op.get_context().dialect
    is_mariadb = getattr(dialect, "is_mariadb", False)
    mysql_collation = "utf8mb4_nopad_bin" if is_mariadb else "utf8mb4_0900_bin"
    return sa.Text(collation={"mysql": mysql_collation, "postgresql": "C"}.get(dialect.name))


def build_lookup_counts_column() -> sa.Column[Any]:
    comment = "JSON object of the rows that each lookup matched or added"
    return sa.Column("lookup_counts", build_text_type(), comment=comment, nullable=True)


def upgrade() -> None:
    plan = context.config.attributes["plan"]
    plan.add_column(f"{plan.prefix}miner_runs", build_lookup_counts_column())
    redact_stored_sql(plan)


def downgrade() -> None:
    plan = context.config.attributes["plan"]
    plan.drop_column(f"{plan.prefix}miner_runs", "lookup_counts")


# The rest masks stored SQL. It is a frozen copy of the rules in miner.model.secrets.

SQL_OPTIONS = ("where", "query", "tag_names", "tag_parents")
CALL = r"""["`]?\s*(?:\(|/\*|--|\#)"""
SENSITIVE_CALL = (
    r"(?i)\b(?:\w*crypt\w*|pgp_\w+|hmac\w*|digest|kdf|md5\w*|sha\d*|(?:old_)?password"
    r"|dblink\w*|(?:postgres|mysql)_(?:scan|query|attach|execute)\w*|spider_\w*direct_sql"
    rf"|http(?:_\w+)?|openrowset|opendatasource){CALL}"
)
ENCODING_CALL = rf"(?i)\b(?:en|de)code{CALL}"
ENCODING_FORMAT = r"(?i)'(?:hex|base64|escape)'\s*\)"
LITERAL_START = r"""['"]|\$\w*\$|\b0x"""
QUOTED_IN_COMMENT = re.compile(r"""(['"$]|\b0x)(.*['"$])?\w*""", re.DOTALL)


def redact_stored_sql(plan: Any) -> None:
    # An inspector, because `plan.has` is also true for a table that is only planned.
    inspector = sa.inspect(plan.connection)
    runs_table = f"{plan.prefix}miner_runs"
    updates: list[str] = []
    if plan.has(runs_table) and inspector.has_table(runs_table):
        updates += build_run_updates(plan.connection, runs_table)
    if plan.has("oner_models") and inspector.has_table("oner_models"):
        updates += build_model_updates(plan.connection)
    if updates and plan.connection.dialect.name == "sqlite":
        plan.statements.append("PRAGMA secure_delete = ON")  # overwrite the freed bytes
    plan.statements.extend(updates)


def build_run_updates(connection: sa.Connection, table_name: str) -> Iterator[str]:
    runs = sa.table(table_name, sa.column("run_id"), sa.column("settings"), sa.column("error"))
    for run_id, stored, error in connection.execute(sa.select(runs).order_by("run_id")).all():
        settings = json.loads(stored or "{}")
        options = settings.get("source", {}).get("options", {})
        sensitive = {key: options[key] for key in SQL_OPTIONS if is_sensitive(options.get(key, ""))}
        redacted = {key: redact_literals(sql) for key, sql in sensitive.items()}
        values = {}
        if redacted != sensitive:
            options.update(redacted)
            values["settings"] = json.dumps(settings, ensure_ascii=False, separators=(",", ":"))
        if error and sensitive:
            # A database quotes fragments of the statement, so no quoted text is safe.
            masked_error = re.sub(r"""(?s)['"$].*['"$]""", "***", error)
            if masked_error != error:
                values["error"] = masked_error
        if values:
            assignments = ", ".join(
                f"{column} = {format_literal(connection, text)}" for column, text in values.items()
            )
            yield f"UPDATE {table_name} SET {assignments} WHERE run_id = {run_id}"


def build_model_updates(connection: sa.Connection) -> Iterator[str]:
    for name, source in connection.execute(sa.text("SELECT name, source FROM oner_models")).all():
        if is_sensitive(source) and (redacted := redact_literals(source)) != source:
            yield (
                f"UPDATE oner_models SET source = {format_literal(connection, redacted)} "
                f"WHERE name = {format_literal(connection, name)}"
            )


def format_literal(connection: sa.Connection, text: str) -> str:
    """Use hexadecimal on a server, where the meaning of a backslash depends on the session."""
    if connection.dialect.name == "sqlite":
        return "'" + text.replace("'", "''") + "'"
    if connection.dialect.name == "postgresql":
        return f"convert_from(decode('{text.encode().hex()}', 'hex'), 'UTF8')"
    return f"_utf8mb4 X'{text.encode().hex()}'"


def is_sensitive(sql: str) -> bool:
    encodes_with_password = re.search(ENCODING_CALL, sql) and not re.search(ENCODING_FORMAT, sql)
    return bool(encodes_with_password or re.search(SENSITIVE_CALL, sql))


@cache
def redact_literals(sql: str) -> str:
    """Mask all text that is a literal in MySQL or in PostgreSQL."""
    spans = [*find_literal_spans(sql, "mysql"), *find_literal_spans(sql, "postgres")]
    masked_offsets = {offset for start, end in spans for offset in range(start, end)}
    runs = groupby(range(len(sql)), masked_offsets.__contains__)
    return "".join(
        "***" if is_masked else "".join(sql[offset] for offset in offsets)
        for is_masked, offsets in runs
    )


def find_literal_spans(sql: str, dialect: str) -> Iterator[tuple[int, int]]:
    import sqlglot  # slow to import, and few stores need it

    try:
        tokens = sqlglot.tokenize(sql, dialect)
    except sqlglot.TokenError:
        if first_quote := re.search(LITERAL_START, sql):
            yield first_quote.start(), len(sql)
        return
    gap_start = 0
    for token in tokens:
        yield from (m.span() for m in QUOTED_IN_COMMENT.finditer(sql, gap_start, token.start))
        gap_start = token.end + 1
        if token.token_type.name.endswith("STRING") or sql[token.start] == '"':
            yield token.start, gap_start
    yield from (m.span() for m in QUOTED_IN_COMMENT.finditer(sql, gap_start))
