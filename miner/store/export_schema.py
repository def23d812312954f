"""The columns of exported files: their types, and the names that identify an export.

Keep the name of a column that is no longer exported, so that older exports are still recognised.
"""

from collections.abc import Iterable

from miner.rules.measures import MEASURE_NAMES

ABOUT_SHEET = "About"

_COLUMNS_BY_TYPE: dict[type, tuple[str, ...]] = {
    str: (
        "antecedent",
        "because",
        "change",
        "consequent",
        "kind",
        "other",
        "project_id",
        "remark",
        "segment",
        "tag",
    ),
    tuple: ("antecedent_tags", "consequent_tags", "tags"),
    bool: ("is_borderline", "is_closed", "is_maximal", "is_productive", "is_redundant"),
    int: (
        "antecedent_projs",
        "consequent_projs",
        "num_projects",
        "num_projs",
        "num_projs_after",
        "num_projs_before",
        "other_antecedent_projs",
        "other_projs",
        "position",
        "size",
        "tag_projs",
    ),
    float: (
        *MEASURE_NAMES,
        "added_value_after",
        "added_value_before",
        "added_value_change",
        "confidence_after",
        "confidence_before",
        "difference",
        "other_confidence",
        "score",
        "support_after",
        "support_before",
        "weight",
    ),
}
COLUMN_TYPES = {
    name: column_type for column_type, names in _COLUMNS_BY_TYPE.items() for name in names
}

# Every signature has a column name that starts with this.
SIGNATURE_MARKER = "num_projs"
# For rules, changes, itemsets, suggestions and related tags: columns that every format has.
_SIGNATURES = (
    {"antecedent", "consequent", "num_projs", "support", "confidence", "added_value"},
    {"change", "antecedent", "consequent", "num_projs_before", "num_projs_after"},
    {"size", "num_projs", "support", "is_closed", "is_maximal"},
    {"project_id", "tag", "position", "score", "because", "num_projs"},
    {"tag", "other", "kind", "position", "score", "num_projs"},
)


def has_export_signature(columns: Iterable[str]) -> bool:
    """Return whether `columns` includes the identifying columns of some export."""
    names = set(columns)
    return any(signature <= names for signature in _SIGNATURES)
