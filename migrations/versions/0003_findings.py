"""Add highlights, the counts of vanished rules, suggestions' weights, related tags and segments."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import context, op

revision = "0003"
down_revision = "0002"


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
        f"{prefix}tag_highlights",
        "the first 100 highlights: productive rules that each bring a new consequent",
        ["position"],
        column("position", sa.Integer, "1 for the highest improvement"),
        column("antecedent", text(), "the tags on the left, joined with commas"),
        column("consequent", text(), "the tags on the right, joined with commas"),
        column("antecedent_tags", text(), "the tags on the left, as a JSON array"),
        column("consequent_tags", text(), "the tags on the right, as a JSON array"),
        column("num_projs", sa.BigInteger, "projects that have both sides"),
        column("support", sa.Double, "S, as in tag_rules"),
        column("confidence", sa.Double, "C, as in tag_rules"),
        column("added_value", sa.Double, "AV, as in tag_rules"),
        column("improvement", sa.Double, "C minus the highest C of a more general rule"),
        column("p_value", sa.Double, "of Fisher's one-sided test of the two sides, uncorrected"),
    )
    yield table(
        f"{prefix}tag_vanished_rules",
        "the counts, in each of the last runs, of the rules that it lost from the run before",
        ["run_id", "position"],
        column("run_id", sa.Integer, "the run in miner_runs that lacks the rule"),
        column("position", sa.Integer, "from 1 in each run"),
        column("antecedent_tags", text(), "the tags on the left, as in the run before"),
        column("consequent_tags", text(), "the tags on the right, as in the run before"),
        column("num_projs", sa.BigInteger, "projects that had both sides"),
        column("antecedent_projs", sa.BigInteger, "projects that had the antecedent"),
        column("consequent_projs", sa.BigInteger, "projects that had the consequent"),
        column("missing_tag", text(255), "one of its tags that no project had", nullable=True),
    )
    yield table(
        f"{prefix}tag_weights",
        "the model behind suggestions: a tag scores the sum of the weights of the antecedents "
        "that a project has",
        ["tag1", "tag2", "tag"],
        column(
            "tag1",
            text(255),
            "first tag of the antecedent; empty: the constant, which every project has",
        ),
        column("tag2", text(255), "second tag, in alphabetical order; empty: there is none"),
        column("tag", text(255), "the tag that is scored"),
        column("weight", sa.Double, "what the antecedent adds to the score"),
        column(
            "is_reason", sa.Boolean, "the rule has a positive AV and passes the filters of the run"
        ),
        column("num_projs", sa.BigInteger, "projects that have the antecedent and the tag"),
        column("antecedent_projs", sa.BigInteger, "projects that have the antecedent"),
        column("consequent_projs", sa.BigInteger, "projects that have the tag"),
    )
    yield table(
        f"{prefix}tag_related",
        "the tags that are most related to each frequent tag",
        ["tag", "kind", "position"],
        column("tag", text(255), "a frequent tag"),
        column("other", text(255), "a tag that is related to it"),
        column("kind", sa.String(16), "together, broader, narrower or alike"),
        column("position", sa.Integer, "1 for the best of its tag and kind"),
        column("score", sa.Double, "what the kind is ranked by"),
        column("num_projs", sa.BigInteger, "projects that have both"),
        column("tag_projs", sa.BigInteger, "projects that have the tag"),
        column("other_projs", sa.BigInteger, "projects that have the other"),
    )
    yield table(
        f"{prefix}tag_segments",
        "the segments of --by, in order, and periods in the order of time",
        ["segment_id"],
        column("segment_id", sa.Integer, "from 1, new each run"),
        column(
            "segment", text(255), "the value or the period; NULL: the rows with none", nullable=True
        ),
        column("num_projects", sa.BigInteger, "N: projects with a row in the segment"),
        column("min_count", sa.BigInteger, "projects that make an itemset frequent there"),
        column("num_rules", sa.BigInteger, "rules that hold there"),
    )
    yield table(
        f"{prefix}tag_segment_rules",
        "each rule of the whole or of any segment, counted in every segment",
        ["segment_id", "consequent_id", "antecedent_id"],
        column("segment_id", sa.Integer, "the segment in tag_segments"),
        column("segment", text(255), "its name", nullable=True),
        column("antecedent", text(), "the tags on the left, joined with commas"),
        column("consequent", text(), "the tags on the right, joined with commas"),
        column("antecedent_tags", text(), "the tags on the left, as a JSON array"),
        column("consequent_tags", text(), "the tags on the right, as a JSON array"),
        column("size", sa.Integer, "number of tags on both sides"),
        column("antecedent_id", sa.Integer, "the antecedent in tag_segment_sides"),
        column("consequent_id", sa.Integer, "the consequent in tag_segment_sides"),
        column("num_projs", sa.BigInteger, "projects that have both sides there"),
        column("antecedent_projs", sa.BigInteger, "projects that have the antecedent there"),
        column("consequent_projs", sa.BigInteger, "projects that have the consequent there"),
        column("support", sa.Double, "S in the segment"),
        column("confidence", sa.Double, "C; NULL: no project has the antecedent", nullable=True),
        column("added_value", sa.Double, "AV; NULL: as for C", nullable=True),
        column("other_projs", sa.BigInteger, "projects with both sides and no row there"),
        column("other_antecedent_projs", sa.BigInteger, "the same for the antecedent"),
        column("is_frequent", sa.Boolean, "num_projs reaches the min_count of the segment"),
        column("is_rule", sa.Boolean, "it is frequent there, and confident enough"),
        column("is_redundant", sa.Boolean, "as in tag_rules; NULL: no rule there", nullable=True),
        column("improvement", sa.Double, "as in tag_rules; NULL: no rule there", nullable=True),
        column("is_productive", sa.Boolean, "as in tag_rules; NULL: no rule there", nullable=True),
    )
    yield table(
        f"{prefix}tag_segment_sides",
        "the tags of each side of a rule in tag_segment_rules",
        ["tag", "itemset_id"],
        column("tag", text(255), "a tag"),
        column("itemset_id", sa.Integer, "an antecedent_id or consequent_id that has it"),
    )


def rule_columns() -> Iterator[sa.Column[Any]]:
    for name, kind, comment in (
        ("improvement", sa.Double, "C minus the highest C of a more general rule"),
        ("is_productive", sa.Boolean, "each tag on the left adds more than chance does"),
    ):
        yield column(name, kind, f"{comment}; NULL: from before this column", nullable=True)


def upgrade() -> None:
    plan = context.config.attributes["plan"]
    plan.create(tables(plan.prefix))
    for each in rule_columns():
        plan.add_column(f"{plan.prefix}tag_rules", each)


def downgrade() -> None:
    plan = context.config.attributes["plan"]
    for each in rule_columns():
        plan.drop_column(f"{plan.prefix}tag_rules", each.name)
    plan.drop(tables(plan.prefix))
