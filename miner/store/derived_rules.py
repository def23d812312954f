"""Insert rules by the IDs of their sides. The store derives their names, counts and measures."""

from collections.abc import Mapping

import sqlalchemy as sa

from miner.backends.sql import Expression, Numbers, integer, template
from miner.rules.measures import MEASURES, STORED
from miner.store.job import Store


def insert_rules(store: Store, columns: Mapping[str, Numbers], project_count: int) -> None:
    """Insert into `tag_rules`. `columns` has those that `tag_itemsets` cannot supply, by name.

    No tag of these rules may contain a character that JSON escapes.
    """
    sent = sa.table("sent_rules", *map(sa.column, columns))
    antecedent = store.tables.tag_itemsets.alias("a")
    consequent = store.tables.tag_itemsets.alias("c")
    total = sa.cast(integer(project_count), sa.BigInteger)  # its square overflows an INTEGER
    counts = sent.c.num_projs, antecedent.c.num_projs, consequent.c.num_projs, total
    expressions: dict[str, Expression] = {
        "antecedent": _join_tag_names(antecedent.c.tags),
        "consequent": _join_tag_names(consequent.c.tags),
        "antecedent_tags": antecedent.c.tags,
        "consequent_tags": consequent.c.tags,
        "size": antecedent.c.size + consequent.c.size,
        "antecedent_projs": antecedent.c.num_projs,
        "consequent_projs": consequent.c.num_projs,
        **{name: _build_measure(name, *counts) for name in STORED},
        **dict(sent.c.items()),
    }
    # Outer joins keep the sent rows first in the join order, whatever the statistics say.
    joined = sent.outerjoin(antecedent, antecedent.c.itemset_id == sent.c.antecedent_id)
    joined = joined.outerjoin(consequent, consequent.c.itemset_id == sent.c.consequent_id)
    table = store.tables.tag_rules
    query = sa.select(*(expressions[column.name] for column in table.c)).select_from(joined)
    store.database.insert_derived(table, query, sent, list(columns.values()))


def _join_tag_names(tags_json: Expression) -> Expression:
    """Convert `["a", "b"]` to `a, b`. The JSON must contain no escape sequence."""
    inner_length = sa.func.char_length(tags_json) - integer(4)
    return template("""REPLACE(SUBSTR({}, 3, {}), '"', '')""", tags_json, inner_length)


def _build_measure(name: str, *counts: Expression) -> Expression:
    """Divide exact integers as doubles, as Python does. A denominator of 0 gives NULL."""
    numerator, denominator = MEASURES[name].ratio(*counts)
    divisor = sa.func.nullif(sa.cast(denominator, sa.Double), integer(0))
    return template("{} / {}", sa.cast(numerator, sa.Double), divisor)
