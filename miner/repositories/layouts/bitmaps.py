"""The vertical layout: a bitmap of projects for each tag. It suits a few common tags."""

import operator
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import reduce

import sqlalchemy as sa

from miner.backends.engine import Engine, Hint
from miner.backends.sql import Expression, integer, total
from miner.errors import MinerError
from miner.repositories.layouts.level import labelled, tag_columns, tag_names
from miner.repositories.layouts.memberships import Layout, Matches, Memberships


@dataclass(frozen=True)
class BitmapLayout(Layout):
    """`table` is (tag, block, *words).

    Attributes:
        is_projected: Whether `table` starts with a column `rarest`, and its bits cover only that
            tag's projects.
        pairs: (tag1, tag2), if no other pair is a candidate.
        leads_join: Whether a join starts with `table`, and not with the itemsets.
    """

    engine: Engine
    table: sa.TableClause
    words: Sequence[str]
    is_projected: bool = False
    pairs: sa.TableClause | None = None
    leads_join: bool = False

    def match_pairs(self) -> Matches:
        if self.is_projected:  # which is the join of the pairs, already made
            table = self.table
            return Matches(table, [table.c.rarest, table.c.tag], self.count_common([table]))
        if self.pairs is not None:
            return self._join_bitmaps(self.pairs, 2)
        first, second = self.engine.references(self.table, 2)
        is_later = (second.c.block == first.c.block) & (second.c.tag > first.c.tag)
        tags = [first.c.tag, second.c.tag]
        return Matches(first.join(second, is_later), tags, self.count_common([first, second]))

    def match_itemsets(self, itemsets: sa.FromClause, size: int, max_rows: int) -> Matches:
        return self._join_bitmaps(itemsets, size)

    def count_common(self, bitmaps: Sequence[sa.FromClause]) -> Expression:
        """Return the aggregate that counts the projects that are in all of `bitmaps`."""
        bit_counts = []
        for word in self.words:
            common = _intersect_words([bitmap.c[word] for bitmap in bitmaps])
            bit_counts.append(self.engine.count_bits(common))
        return total(reduce(operator.add, bit_counts))

    def _join_bitmaps(self, itemsets: sa.FromClause, size: int) -> Matches:
        tags = tag_columns(itemsets, size)
        joined_tags = tags[1:] if self.is_projected else tags
        bitmaps = self.engine.references(self.table, len(joined_tags))
        joined = itemsets
        for bitmap, tag in zip(bitmaps, joined_tags, strict=True):
            condition = bitmap.c.tag == tag
            if self.is_projected:
                condition &= bitmap.c.rarest == tags[0]
            if bitmap is not bitmaps[0]:
                condition &= bitmap.c.block == bitmaps[0].c.block
            if self.leads_join and bitmap is bitmaps[0]:
                joined = bitmap.join(joined, condition)
            else:
                joined = joined.join(bitmap, condition)
        return Matches(joined, tags, self.count_common(bitmaps), itemsets)


def build_bitmaps(memberships: Memberships, tag_ids: Collection[int]) -> BitmapLayout:
    engine = memberships.engine
    tags = {tag_id: memberships.tags[tag_id] for tag_id in tag_ids}
    query = engine.widen(memberships.snapshot.select_tag_blocks(tags))
    keys = (["tag", "block"], ["block", "tag"])
    table = engine.keep("bitmaps", query, *keys, hint=Hint.SELF_JOINED | Hint.COSTLY)
    layout = BitmapLayout(engine, table, table.c.keys()[2:])
    # Servers can truncate long strings without an error.
    bit_count = engine.scalar(sa.select(layout.count_common([table])))
    if bit_count != sum(tag.num_projs for tag in tags.values()):
        raise MinerError(
            f"{engine.name} lost bits while packing projects. Raise max_allowed_packet, "
            "or count outside the server with --engine duckdb."
        )
    return layout


def build_candidate_pairs(engine: Engine, partner_counts: Sequence[int]) -> sa.TableClause:
    """Return (tag1, tag2): each tag ID with the next `partner_counts[tag]` IDs."""
    columns = dict.fromkeys(("tag", "partner_count"), sa.Integer())
    tags = engine.upload("partners", columns, enumerate(partner_counts), ["tag"])
    numbers = engine.numbers(max(partner_counts))
    query = sa.select(*labelled([tags.c.tag, tags.c.tag + numbers.c.n + integer(1)]))
    query = query.join_from(tags, numbers, numbers.c.n < tags.c.partner_count)
    return engine.keep("pairs", engine.in_order(query), tag_names(2), hint=Hint.COSTLY)


def _intersect_words(words: list[Expression]) -> Expression:
    return reduce(lambda left, right: left.op("&")(right), words)
