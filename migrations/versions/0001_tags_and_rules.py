"""Create the tag table, the result tables and the record of runs."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import context, op

revision = "0001"
down_revision = None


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


def tables(prefix: str) -> Iterator[sa.Table]:
    yield table(
        "project_tags",
        "the tags to mine, one row for each tag of a project",
        ["project_id", "tag_name"],
        column("project_id", sa.BigInteger, "the project"),
        column("tag_name", text(255), "one of its tags"),
    )
    yield table(
        f"{prefix}tag_singletons",
        "frequent tags",
        ["tag"],
        column("tag", text(255), "the tag, in its commonest spelling"),
        column("num_projs", sa.BigInteger, "projects that have the tag"),
    )
    yield table(
        f"{prefix}tag_pairs",
        "frequent pairs of tags",
        ["tag1", "tag2"],
        column("tag1", text(255), "first tag in alphabetical order"),
        column("tag2", text(255), "second tag"),
        column("num_projs", sa.BigInteger, "projects that have both"),
        sa.Index(f"{prefix}ix_tag_pairs_tag2", "tag2"),
    )
    yield table(
        f"{prefix}tag_triples",
        "frequent triples of tags",
        ["tag1", "tag2", "tag3"],
        column("tag1", text(255), "first tag in alphabetical order"),
        column("tag2", text(255), "second tag"),
        column("tag3", text(255), "third tag"),
        column("num_projs", sa.BigInteger, "projects that have all three"),
        sa.Index(f"{prefix}ix_tag_triples_tag2", "tag2"),
        sa.Index(f"{prefix}ix_tag_triples_tag3", "tag3"),
    )
    yield table(
        f"{prefix}tag_itemsets",
        "frequent sets of tags, of every size",
        ["itemset_id"],
        column("itemset_id", sa.Integer, "place in alphabetical order, new each run"),
        column("size", sa.Integer, "number of tags"),
        column("tags", text(), "JSON array, in alphabetical order"),
        column("num_projs", sa.BigInteger, "projects that have all the tags"),
        column("support", sa.Double, "num_projs as a share of all projects"),
        column(
            "is_closed", sa.Boolean, "no superset has this count; NULL: not counted", nullable=True
        ),
        column(
            "is_maximal", sa.Boolean, "no superset is frequent; NULL: not counted", nullable=True
        ),
    )
    yield table(
        f"{prefix}tag_rules",
        "rules: projects with the antecedent tend to have the consequent",
        ["consequent_id", "antecedent_id"],
        column("antecedent", text(), "the tags on the left, joined with commas"),
        column("consequent", text(), "the tags on the right, joined with commas"),
        column("antecedent_tags", text(), "the tags on the left, as a JSON array"),
        column("consequent_tags", text(), "the tags on the right, as a JSON array"),
        column("size", sa.Integer, "number of tags on both sides"),
        column("num_projs", sa.BigInteger, "projects that have both sides"),
        column("antecedent_projs", sa.BigInteger, "projects that have the antecedent"),
        column("consequent_projs", sa.BigInteger, "projects that have the consequent"),
        column("support", sa.Double, "S: num_projs as a share of all projects"),
        column("confidence", sa.Double, "C: num_projs / antecedent_projs"),
        column(
            "added_value",
            sa.Double,
            "AV: C minus the share of projects with the consequent. Large and positive: "
            "a useful rule. Near zero: says nothing. Negative: the tags repel",
        ),
        column("lift", sa.Double, "C over the share of projects with the consequent"),
        column("leverage", sa.Double, "S minus the S of independent sides"),
        column(
            "conviction", sa.Double, "expected misses over misses; NULL: infinite", nullable=True
        ),
        column("is_redundant", sa.Boolean, "a more general rule is at least as confident"),
        column("antecedent_id", sa.Integer, "itemset_id of the antecedent"),
        column("consequent_id", sa.Integer, "itemset_id of the consequent"),
        sa.Index(f"{prefix}ix_tag_rules_antecedent", "antecedent_id"),
        sa.Index(f"{prefix}ix_tag_rules_added_value", "added_value"),
    )
    yield table(
        f"{prefix}tag_rule_sides",
        "the tags of each side of a rule, for finding the rules about a tag",
        ["tag", "itemset_id"],
        column("tag", text(255), "a tag"),
        column("itemset_id", sa.Integer, "an antecedent_id or consequent_id that has it"),
    )
    yield table(
        f"{prefix}tag_spellings",
        "every source spelling of each frequent tag",
        ["spelling"],
        column("spelling", text(255), "exactly as in the source"),
        column("tag", text(255), "as in the result tables"),
        sa.Index(f"{prefix}ix_tag_spellings_tag", "tag"),
    )
    yield table(
        f"{prefix}tag_suggestions",
        "tags that a project lacks and most likely deserves",
        ["project_id", "position"],
        column("project_id", text(255), "the project, as text"),
        column("tag", text(255), "the tag to add"),
        column("position", sa.Integer, "1 for the best suggestion of the project"),
        column("score", sa.Double, "what the suggestions are ranked by"),
        column("because", text(), "antecedent of the strongest rule for the tag"),
    )
    yield table(
        f"{prefix}tag_rule_history",
        "the rules of the last runs",
        ["run_id", "consequent_id", "antecedent_id"],
        column("run_id", sa.Integer, "the run in miner_runs"),
        column("antecedent_tags", text(), "the tags on the left, as a JSON array"),
        column("consequent_tags", text(), "the tags on the right, as a JSON array"),
        column("num_projs", sa.BigInteger, "projects that had both sides"),
        column("antecedent_projs", sa.BigInteger, "projects that had the antecedent"),
        column("consequent_projs", sa.BigInteger, "projects that had the consequent"),
        column("antecedent_id", sa.Integer, "identifies the antecedent within the run"),
        column("consequent_id", sa.Integer, "identifies the consequent within the run"),
    )
    yield table(
        f"{prefix}miner_current",
        "one row, for the published results",
        ["run_id"],
        column("run_id", sa.Integer, "the run in miner_runs"),
        column("finished_at", sa.DateTime, "when it was published, in UTC"),
        column("num_projects", sa.BigInteger, "N: projects with at least one tag"),
        column("min_count", sa.BigInteger, "projects that make an itemset frequent"),
        column("max_size", sa.Integer, "the size limit; NULL: none", nullable=True),
        column("source", text(), "what was read"),
    )
    yield table(
        f"{prefix}miner_runs",
        "one row for each run, failed ones too",
        ["run_id"],
        column("run_id", sa.Integer, "rises with each run", autoincrement=True),
        column("status", text(16), "running, succeeded or failed"),
        column("started_at", sa.DateTime, "in UTC"),
        column("finished_at", sa.DateTime, "in UTC; NULL while running", nullable=True),
        column("host", text(255), "the machine that ran it"),
        column("pid", sa.Integer, "its process there"),
        column("source", text(), "what was read"),
        column("settings", text(), "JSON object of the source and the options"),
        column("num_rows", sa.BigInteger, "rows read from the source", nullable=True),
        column("num_projects", sa.BigInteger, "N: projects with at least one tag", nullable=True),
        column("min_count", sa.BigInteger, "projects that made an itemset frequent", nullable=True),
        column("num_itemsets", sa.BigInteger, "frequent itemsets of every size", nullable=True),
        column("num_rules", sa.BigInteger, "rules stored", nullable=True),
        column("replica_lag", sa.Double, "seconds that a replica source was behind", nullable=True),
        column("has_history", sa.Boolean, "its rules are in tag_rule_history", nullable=True),
        column("error", text(), "why it failed", nullable=True),
    )


def upgrade() -> None:
    plan = context.config.attributes["plan"]
    plan.create(tables(plan.prefix), adopt=["project_tags"])


def downgrade() -> None:
    plan = context.config.attributes["plan"]
    plan.drop(each for each in tables(plan.prefix) if each.name != "project_tags")
