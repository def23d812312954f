"""The frequent itemsets of one size that were counted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from miner.backends.sql import Expression
from miner.model.itemsets import Integers


class Family(NamedTuple):
    """`times` groups of `members` itemsets that differ only in their last tag."""

    first_tag: int
    members: int
    times: int

    def extensions(self, added: int) -> int:
        """At most this many itemsets are a group's prefix and `added` more tags."""
        return self.times * math.comb(self.members, added)


@dataclass(frozen=True)
class Level:
    """`table` is (tag1, …, tagN, num_projs, prefix_projs), with ascending tag ids.

    An itemset is perfect when every project with its prefix has its last tag too. Only the others
    go into the next level's candidates, and only they are in `rows`: (tag1, …, tagN, num_projs).
    """

    size: int
    table: sa.TableClause
    rows: Integers
    prefix_projs: Integers  # for each of `rows`; 0 for pairs
    families: Sequence[Family]  # none at the size limit

    def extensions(self, added: int) -> int:
        """A bound on the itemsets of a later level. With 2, the next one's candidates."""
        return sum(family.extensions(added) for family in self.families)


def tag_names(size: int) -> list[str]:
    return [f"tag{n}" for n in range(1, size + 1)]


def tag_columns(table: sa.FromClause, size: int) -> list[Expression]:
    return [table.c[name] for name in tag_names(size)]


def labelled(tags: Sequence[Expression]) -> list[Expression]:
    return [tag.label(name) for tag, name in zip(tags, tag_names(len(tags)), strict=True)]


def is_extended(table: sa.FromClause) -> Expression:
    """Whether a row of a level's table is not perfect."""
    return table.c.num_projs != table.c.prefix_projs
