"""Create the tables of OneR models."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import context, op

revision = "0002"
down_revision = "0001"


def text(length: int | None = None) -> sa.String:
    """Text that compares by code point, trailing spaces included."""
    dialect = op.get_context().dialect
    in_mysql = "utf8mb4_nopad_bin" if getattr(dialect, "is_mariadb", False) else "utf8mb4_0900_bin"
    collation = {"mysql": in_mysql, "postgresql": "C"}.get(dialect.name)
    return sa.String(length, collation) if length else sa.Text(collation=collation)


def column(name: str, kind: Any, comment: str, **traits: Any) -> sa.Column[Any]:
    traits = {"nullable": False, "autoincrement": False} | traits
    return sa.Column(name, kind, comment=comment, **traits)


def table(name: str, comment: str, key: list[str], *parts: Any) -> sa.Table:
    return sa.Table(
        name,
        sa.MetaData(),
        *parts,
        sa.PrimaryKeyConstraint(*key),
        comment=f"miner: {comment}",
        # Publishing needs transactions, and three tags need the longest key.
        mysql_engine="InnoDB",
        mysql_row_format="DYNAMIC",
        mysql_charset="utf8mb4",
        sqlite_with_rowid=len(key) == 1 and isinstance(parts[0].type, sa.Integer),
    )


def tables() -> Iterator[sa.Table]:
    yield table(
        "oner_models",
        "OneR models: the one feature that best predicts a class",
        ["name"],
        column("name", text(255), "the model"),
        column("target", text(), "the column that it predicts"),
        column("feature", text(), "the column that it predicts from"),
        column("kind", text(16), "text, number (cut into intervals) or flag (two numbers)"),
        column("bins", text(32), "how numbers were cut"),
        column("majority", text(255), "the commonest class, predicted where no rule applies"),
        column("num_rows", sa.BigInteger, "training rows"),
        column("num_correct", sa.BigInteger, "training rows that it predicts"),
        column("num_majority", sa.BigInteger, "training rows of the commonest class"),
        column("accuracy", sa.Double, "num_correct / num_rows"),
        column("test_accuracy", sa.Double, "the same on test rows; NULL: no test", nullable=True),
        column("source", text(), "what was read"),
        column("fitted_at", sa.DateTime, "in UTC"),
    )
    yield table(
        "oner_rules",
        "what each value of a model's feature predicts",
        ["name", "position"],
        column("name", text(255), "the model in oner_models"),
        column("position", sa.Integer, "from 1, in the order of the values"),
        column("is_missing", sa.Boolean, "this is the rule for a missing value"),
        column("value", text(255), "the value of a text or a flag", nullable=True),
        column("above", sa.Double, "an interval's lower end, excluded; NULL: none", nullable=True),
        column("up_to", sa.Double, "an interval's upper end, included; NULL: none", nullable=True),
        column("prediction", text(255), "the commonest class of these rows"),
        column("num_rows", sa.BigInteger, "training rows with the value"),
        column("num_correct", sa.BigInteger, "those of the predicted class"),
    )
    yield table(
        "oner_features",
        "how well each feature would have predicted the class",
        ["name", "position"],
        column("name", text(255), "the model in oner_models"),
        column("position", sa.Integer, "from 1, in the order of the source's columns"),
        column("feature", text(), "the column"),
        column("num_correct", sa.BigInteger, "training rows that it predicts", nullable=True),
        column("accuracy", sa.Double, "num_correct as a share of all training rows", nullable=True),
        column("left_out", text(), "why it could not be chosen; NULL: it could", nullable=True),
    )
    yield table(
        "oner_confusion",
        "a model's test rows, by their class and its prediction",
        ["name", "actual", "predicted"],
        column("name", text(255), "the model in oner_models"),
        column("actual", text(255), "the class of the rows"),
        column("predicted", text(255), "what the model predicts for them"),
        column("num_rows", sa.BigInteger, "test rows"),
    )


# All jobs share these tables: the first job brings them, and the last takes them.


def upgrade() -> None:
    plan = context.config.attributes["plan"]
    plan.create(tables(), adopt=[each.name for each in tables() if plan.has_other_jobs])


def downgrade() -> None:
    plan = context.config.attributes["plan"]
    if not plan.has_other_jobs:
        plan.drop(tables())
