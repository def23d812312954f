"""The counts of given itemsets, frequent or not."""

from collections.abc import Sequence
from itertools import groupby

import sqlalchemy as sa

from miner.errors import LimitError
from miner.repositories.layouts.level import tag_names
from miner.repositories.layouts.memberships import Memberships
from miner.repositories.layouts.planner import Planner
from miner.repositories.layouts.snapshot import Snapshot
from miner.sources.dictionary import Tag

_MAX_TAGS = 60  # MySQL joins no more tables


def count_itemsets(
    snapshot: Snapshot, num_projects: int, itemsets: Sequence[Sequence[Tag]]
) -> list[int]:
    """Return the number of projects of each itemset, with one statement for each size."""
    if max(map(len, itemsets), default=0) > _MAX_TAGS:
        raise LimitError(f"An itemset can be counted with up to {_MAX_TAGS} tags. Give fewer.")
    used_tags = {tag for itemset in itemsets for tag in itemset}
    tags = sorted(used_tags, key=lambda tag: (tag.num_projs, tag.name))
    tag_ids = {tag: tag_id for tag_id, tag in enumerate(tags)}
    encoded = [tuple(sorted({tag_ids[tag] for tag in itemset})) for itemset in itemsets]

    engine = snapshot.engine
    planner = Planner(Memberships(snapshot, tags, num_projects))
    counts: dict[tuple[int, ...], int] = {(tag_ids[tag],): tag.num_projs for tag in tags}
    for size, group in groupby(sorted(set(encoded) - counts.keys(), key=len), key=len):
        rows = sorted(group)
        table = engine.upload("itemsets", dict.fromkeys(tag_names(size), sa.Integer()), rows)
        matches = planner.choose_for_itemsets(size, rows).match_itemsets(table, size, len(rows))
        query = sa.select(*matches.tags, matches.project_count).select_from(matches.joined)
        for row in engine.fetch(engine.in_order(query.group_by(*matches.tags))):
            counts[row[:-1]] = row[-1]
    return [counts.get(itemset, 0) for itemset in encoded]
