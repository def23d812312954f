"""The tables as they are today. A change here needs a migration; a test compares the two.

The migrations add what a server needs, such as collations that compare text exactly.
"""

from functools import partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy.schema import SchemaItem

HEAD = "0004"
# Starts the comment of each of our tables, which tells it from an application's of the same name.
MARK = "miner: "
# Not Alembic's default table, which the application in the same database may be using.
VERSION_TABLE = "miner_version"
# The columns of a rule, wherever one is stored, in the order of `Rule`'s fields.
RULE_SIDES = "antecedent_tags", "consequent_tags"
RULE_COUNTS = "num_projs", "antecedent_projs", "consequent_projs"
RULE_MARKS = "is_redundant", "improvement", "is_productive"

TAG, TEXT = sa.String(255), sa.Text()


def column(name: str, kind: Any, comment: str, **traits: Any) -> sa.Column[Any]:
    traits = {"nullable": False, "autoincrement": False} | traits
    return sa.Column(name, kind, comment=comment, **traits)


def _declare(
    metadata: sa.MetaData, prefix: str, name: str, comment: str, key: list[str], *parts: SchemaItem
) -> sa.Table:
    primary = sa.PrimaryKeyConstraint(*key)
    table = sa.Table(prefix + name, metadata, *parts, primary, comment=MARK + comment)
    table.info["is_numbered"] = len(key) == 1 and isinstance(table.c[key[0]].type, sa.Integer)
    return table


class Tables:
    """One job's tables, each with the job's prefix."""

    def __init__(self, prefix: str = "") -> None:
        self.metadata = sa.MetaData()
        table = partial(_declare, self.metadata, prefix)
        self.version = sa.Table(
            prefix + VERSION_TABLE,
            sa.MetaData(),
            sa.Column("version_num", sa.String(32)),
            sa.PrimaryKeyConstraint("version_num", name=f"{prefix}{VERSION_TABLE}_pkc"),
        )
        self.tag_singletons = table(
            "tag_singletons",
            "frequent tags",
            ["tag"],
            column("tag", TAG, "the tag, in its commonest spelling"),
            column("num_projs", sa.BigInteger, "projects that have the tag"),
        )
        self.tag_pairs = table(
            "tag_pairs",
            "frequent pairs of tags",
            ["tag1", "tag2"],
            column("tag1", TAG, "first tag in alphabetical order"),
            column("tag2", TAG, "second tag"),
            column("num_projs", sa.BigInteger, "projects that have both"),
            sa.Index(f"{prefix}ix_tag_pairs_tag2", "tag2"),
        )
        self.tag_triples = table(
            "tag_triples",
            "frequent triples of tags",
            ["tag1", "tag2", "tag3"],
            column("tag1", TAG, "first tag in alphabetical order"),
            column("tag2", TAG, "second tag"),
            column("tag3", TAG, "third tag"),
            column("num_projs", sa.BigInteger, "projects that have all three"),
            sa.Index(f"{prefix}ix_tag_triples_tag2", "tag2"),
            sa.Index(f"{prefix}ix_tag_triples_tag3", "tag3"),
        )
        self.tag_itemsets = table(
            "tag_itemsets",
            "frequent sets of tags, of every size",
            ["itemset_id"],
            column("itemset_id", sa.Integer, "place in alphabetical order, new each run"),
            column("size", sa.Integer, "number of tags"),
            column("tags", TEXT, "JSON array, in alphabetical order"),
            column("num_projs", sa.BigInteger, "projects that have all the tags"),
            column("support", sa.Double, "num_projs as a share of all projects"),
            column(
                "is_closed",
                sa.Boolean,
                "no superset has this count; NULL: not counted",
                nullable=True,
            ),
            column(
                "is_maximal",
                sa.Boolean,
                "no superset is frequent; NULL: not counted",
                nullable=True,
            ),
        )
        self.tag_rules = table(
            "tag_rules",
            "rules: projects with the antecedent tend to have the consequent",
            ["consequent_id", "antecedent_id"],
            column("antecedent", TEXT, "the tags on the left, joined with commas"),
            column("consequent", TEXT, "the tags on the right, joined with commas"),
            column("antecedent_tags", TEXT, "the tags on the left, as a JSON array"),
            column("consequent_tags", TEXT, "the tags on the right, as a JSON array"),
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
                "conviction",
                sa.Double,
                "expected misses over misses; NULL: infinite",
                nullable=True,
            ),
            column("is_redundant", sa.Boolean, "a more general rule is at least as confident"),
            column("antecedent_id", sa.Integer, "itemset_id of the antecedent"),
            column("consequent_id", sa.Integer, "itemset_id of the consequent"),
            column(
                "improvement",
                sa.Double,
                "C minus the highest C of a more general rule; NULL: from before this column",
                nullable=True,
            ),
            column(
                "is_productive",
                sa.Boolean,
                "each tag on the left adds more than chance does; NULL: from before this column",
                nullable=True,
            ),
            sa.Index(f"{prefix}ix_tag_rules_antecedent", "antecedent_id"),
            sa.Index(f"{prefix}ix_tag_rules_added_value", "added_value"),
        )
        self.tag_rule_sides = table(
            "tag_rule_sides",
            "the tags of each side of a rule, for finding the rules about a tag",
            ["tag", "itemset_id"],
            column("tag", TAG, "a tag"),
            column("itemset_id", sa.Integer, "an antecedent_id or consequent_id that has it"),
        )
        self.tag_spellings = table(
            "tag_spellings",
            "every source spelling of each frequent tag",
            ["spelling"],
            column("spelling", TAG, "exactly as in the source"),
            column("tag", TAG, "as in the result tables"),
            sa.Index(f"{prefix}ix_tag_spellings_tag", "tag"),
        )
        self.tag_suggestions = table(
            "tag_suggestions",
            "tags that a project lacks and most likely deserves",
            ["project_id", "position"],
            column("project_id", TAG, "the project, as text"),
            column("tag", TAG, "the tag to add"),
            column("position", sa.Integer, "1 for the best suggestion of the project"),
            column("score", sa.Double, "what the suggestions are ranked by"),
            column("because", TEXT, "antecedent of the strongest rule for the tag"),
        )
        self.tag_rule_history = table(
            "tag_rule_history",
            "the rules of the last runs",
            ["run_id", "consequent_id", "antecedent_id"],
            column("run_id", sa.Integer, "the run in miner_runs"),
            column("antecedent_tags", TEXT, "the tags on the left, as a JSON array"),
            column("consequent_tags", TEXT, "the tags on the right, as a JSON array"),
            column("num_projs", sa.BigInteger, "projects that had both sides"),
            column("antecedent_projs", sa.BigInteger, "projects that had the antecedent"),
            column("consequent_projs", sa.BigInteger, "projects that had the consequent"),
            column("antecedent_id", sa.Integer, "identifies the antecedent within the run"),
            column("consequent_id", sa.Integer, "identifies the consequent within the run"),
        )
        self.tag_highlights = table(
            "tag_highlights",
            "the first 100 highlights: productive rules that each bring a new consequent",
            ["position"],
            column("position", sa.Integer, "1 for the highest improvement"),
            column("antecedent", TEXT, "the tags on the left, joined with commas"),
            column("consequent", TEXT, "the tags on the right, joined with commas"),
            column("antecedent_tags", TEXT, "the tags on the left, as a JSON array"),
            column("consequent_tags", TEXT, "the tags on the right, as a JSON array"),
            column("num_projs", sa.BigInteger, "projects that have both sides"),
            column("support", sa.Double, "S, as in tag_rules"),
            column("confidence", sa.Double, "C, as in tag_rules"),
            column("added_value", sa.Double, "AV, as in tag_rules"),
            column("improvement", sa.Double, "C minus the highest C of a more general rule"),
            column(
                "p_value", sa.Double, "of Fisher's one-sided test of the two sides, uncorrected"
            ),
        )
        self.tag_vanished_rules = table(
            "tag_vanished_rules",
            "the counts, in each of the last runs, of the rules that it lost from the run before",
            ["run_id", "position"],
            column("run_id", sa.Integer, "the run in miner_runs that lacks the rule"),
            column("position", sa.Integer, "from 1 in each run"),
            column("antecedent_tags", TEXT, "the tags on the left, as in the run before"),
            column("consequent_tags", TEXT, "the tags on the right, as in the run before"),
            column("num_projs", sa.BigInteger, "projects that had both sides"),
            column("antecedent_projs", sa.BigInteger, "projects that had the antecedent"),
            column("consequent_projs", sa.BigInteger, "projects that had the consequent"),
            column("missing_tag", TAG, "one of its tags that no project had", nullable=True),
        )
        self.tag_weights = table(
            "tag_weights",
            "the model behind suggestions: a tag scores the sum of the weights of the antecedents "
            "that a project has",
            ["tag1", "tag2", "tag"],
            column(
                "tag1",
                TAG,
                "first tag of the antecedent; empty: the constant, which every project has",
            ),
            column("tag2", TAG, "second tag, in alphabetical order; empty: there is none"),
            column("tag", TAG, "the tag that is scored"),
            column("weight", sa.Double, "what the antecedent adds to the score"),
            column(
                "is_reason",
                sa.Boolean,
                "the rule has a positive AV and passes the filters of the run",
            ),
            column("num_projs", sa.BigInteger, "projects that have the antecedent and the tag"),
            column("antecedent_projs", sa.BigInteger, "projects that have the antecedent"),
            column("consequent_projs", sa.BigInteger, "projects that have the tag"),
        )
        self.tag_related = table(
            "tag_related",
            "the tags that are most related to each frequent tag",
            ["tag", "kind", "position"],
            column("tag", TAG, "a frequent tag"),
            column("other", TAG, "a tag that is related to it"),
            column("kind", sa.String(16), "together, broader, narrower or alike"),
            column("position", sa.Integer, "1 for the best of its tag and kind"),
            column("score", sa.Double, "what the kind is ranked by"),
            column("num_projs", sa.BigInteger, "projects that have both"),
            column("tag_projs", sa.BigInteger, "projects that have the tag"),
            column("other_projs", sa.BigInteger, "projects that have the other"),
        )
        self.tag_segments = table(
            "tag_segments",
            "the segments of --by, in order, and periods in the order of time",
            ["segment_id"],
            column("segment_id", sa.Integer, "from 1, new each run"),
            column(
                "segment", TAG, "the value or the period; NULL: the rows with none", nullable=True
            ),
            column("num_projects", sa.BigInteger, "N: projects with a row in the segment"),
            column("min_count", sa.BigInteger, "projects that make an itemset frequent there"),
            column("num_rules", sa.BigInteger, "rules that hold there"),
        )
        self.tag_segment_rules = table(
            "tag_segment_rules",
            "each rule of the whole or of any segment, counted in every segment",
            ["segment_id", "consequent_id", "antecedent_id"],
            column("segment_id", sa.Integer, "the segment in tag_segments"),
            column("segment", TAG, "its name", nullable=True),
            column("antecedent", TEXT, "the tags on the left, joined with commas"),
            column("consequent", TEXT, "the tags on the right, joined with commas"),
            column("antecedent_tags", TEXT, "the tags on the left, as a JSON array"),
            column("consequent_tags", TEXT, "the tags on the right, as a JSON array"),
            column("size", sa.Integer, "number of tags on both sides"),
            column("antecedent_id", sa.Integer, "the antecedent in tag_segment_sides"),
            column("consequent_id", sa.Integer, "the consequent in tag_segment_sides"),
            column("num_projs", sa.BigInteger, "projects that have both sides there"),
            column("antecedent_projs", sa.BigInteger, "projects that have the antecedent there"),
            column("consequent_projs", sa.BigInteger, "projects that have the consequent there"),
            column("support", sa.Double, "S in the segment"),
            column(
                "confidence", sa.Double, "C; NULL: no project has the antecedent", nullable=True
            ),
            column("added_value", sa.Double, "AV; NULL: as for C", nullable=True),
            column("other_projs", sa.BigInteger, "projects with both sides and no row there"),
            column("other_antecedent_projs", sa.BigInteger, "the same for the antecedent"),
            column("is_frequent", sa.Boolean, "num_projs reaches the min_count of the segment"),
            column("is_rule", sa.Boolean, "it is frequent there, and confident enough"),
            column(
                "is_redundant", sa.Boolean, "as in tag_rules; NULL: no rule there", nullable=True
            ),
            column("improvement", sa.Double, "as in tag_rules; NULL: no rule there", nullable=True),
            column(
                "is_productive", sa.Boolean, "as in tag_rules; NULL: no rule there", nullable=True
            ),
        )
        self.tag_segment_sides = table(
            "tag_segment_sides",
            "the tags of each side of a rule in tag_segment_rules",
            ["tag", "itemset_id"],
            column("tag", TAG, "a tag"),
            column("itemset_id", sa.Integer, "an antecedent_id or consequent_id that has it"),
        )
        self.miner_current = table(
            "miner_current",
            "one row, for the published results",
            ["run_id"],
            column("run_id", sa.Integer, "the run in miner_runs"),
            column("finished_at", sa.DateTime, "when it was published, in UTC"),
            column("num_projects", sa.BigInteger, "N: projects with at least one tag"),
            column("min_count", sa.BigInteger, "projects that make an itemset frequent"),
            column("max_size", sa.Integer, "the size limit; NULL: none", nullable=True),
            column("source", TEXT, "what was read"),
        )
        self.miner_runs = table(
            "miner_runs",
            "one row for each run, failed ones too",
            ["run_id"],
            column("run_id", sa.Integer, "rises with each run", autoincrement=True),
            column("status", sa.String(16), "running, succeeded or failed"),
            column("started_at", sa.DateTime, "in UTC"),
            column("finished_at", sa.DateTime, "in UTC; NULL while running", nullable=True),
            column("host", TAG, "the machine that ran it"),
            column("pid", sa.Integer, "its process there"),
            column("source", TEXT, "what was read"),
            column("settings", TEXT, "JSON object of the source and the options"),
            column("num_rows", sa.BigInteger, "rows read from the source", nullable=True),
            column(
                "num_projects", sa.BigInteger, "N: projects with at least one tag", nullable=True
            ),
            column(
                "min_count", sa.BigInteger, "projects that made an itemset frequent", nullable=True
            ),
            column("num_itemsets", sa.BigInteger, "frequent itemsets of every size", nullable=True),
            column("num_rules", sa.BigInteger, "rules stored", nullable=True),
            column(
                "replica_lag", sa.Double, "seconds that a replica source was behind", nullable=True
            ),
            column("has_history", sa.Boolean, "its rules are in tag_rule_history", nullable=True),
            column("error", TEXT, "why it failed", nullable=True),
            column(
                "lookup_counts",
                TEXT,
                "JSON object of the rows that each lookup matched or added",
                nullable=True,
            ),
        )
        self.by_size = (self.tag_singletons, self.tag_pairs, self.tag_triples)
        # What each run replaces: all but the record of earlier runs.
        kept = (self.miner_runs, self.tag_rule_history, self.tag_vanished_rules)
        self.results = [each for each in self.metadata.tables.values() if each not in kept]


# All jobs share the rest.
shared = sa.MetaData()
_shared = partial(_declare, shared, "")

project_tags = _shared(
    "project_tags",
    "the tags to mine, one row for each tag of a project",
    ["project_id", "tag_name"],
    column("project_id", sa.BigInteger, "the project"),
    column("tag_name", TAG, "one of its tags"),
)

oner_models = _shared(
    "oner_models",
    "OneR models: the one feature that best predicts a class",
    ["name"],
    column("name", TAG, "the model"),
    column("target", TEXT, "the column that it predicts"),
    column("feature", TEXT, "the column that it predicts from"),
    column("kind", sa.String(16), "text, number (cut into intervals) or flag (two numbers)"),
    column("bins", sa.String(32), "how numbers were cut"),
    column("majority", TAG, "the commonest class, predicted where no rule applies"),
    column("num_rows", sa.BigInteger, "training rows"),
    column("num_correct", sa.BigInteger, "training rows that it predicts"),
    column("num_majority", sa.BigInteger, "training rows of the commonest class"),
    column("accuracy", sa.Double, "num_correct / num_rows"),
    column("test_accuracy", sa.Double, "the same on test rows; NULL: no test", nullable=True),
    column("source", TEXT, "what was read"),
    column("fitted_at", sa.DateTime, "in UTC"),
)

oner_rules = _shared(
    "oner_rules",
    "what each value of a model's feature predicts",
    ["name", "position"],
    column("name", TAG, "the model in oner_models"),
    column("position", sa.Integer, "from 1, in the order of the values"),
    column("is_missing", sa.Boolean, "this is the rule for a missing value"),
    column("value", TAG, "the value of a text or a flag", nullable=True),
    column("above", sa.Double, "an interval's lower end, excluded; NULL: none", nullable=True),
    column("up_to", sa.Double, "an interval's upper end, included; NULL: none", nullable=True),
    column("prediction", TAG, "the commonest class of these rows"),
    column("num_rows", sa.BigInteger, "training rows with the value"),
    column("num_correct", sa.BigInteger, "those of the predicted class"),
)

oner_features = _shared(
    "oner_features",
    "how well each feature would have predicted the class",
    ["name", "position"],
    column("name", TAG, "the model in oner_models"),
    column("position", sa.Integer, "from 1, in the order of the source's columns"),
    column("feature", TEXT, "the column"),
    column("num_correct", sa.BigInteger, "training rows that it predicts", nullable=True),
    column("accuracy", sa.Double, "num_correct as a share of all training rows", nullable=True),
    column("left_out", TEXT, "why it could not be chosen; NULL: it could", nullable=True),
)

oner_confusion = _shared(
    "oner_confusion",
    "a model's test rows, by their class and its prediction",
    ["name", "actual", "predicted"],
    column("name", TAG, "the model in oner_models"),
    column("actual", TAG, "the class of the rows"),
    column("predicted", TAG, "what the model predicts for them"),
    column("num_rows", sa.BigInteger, "test rows"),
)

ONER_TABLES = (oner_models, oner_rules, oner_features, oner_confusion)
