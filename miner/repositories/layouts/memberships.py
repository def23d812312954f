"""Which projects have each of some tags, and the interface of the layouts that count on that."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import sqlalchemy as sa

from miner.backends.engine import Engine
from miner.backends.sql import Expression, Query
from miner.repositories.layouts.snapshot import Snapshot
from miner.sources.dictionary import Tag


@dataclass(frozen=True)
class Memberships:
    """A tag's ID is its index in `tags`."""

    snapshot: Snapshot
    tags: Sequence[Tag]
    num_projects: int

    @property
    def engine(self) -> Engine:
        return self.snapshot.engine

    @cached_property
    def row_count(self) -> int:
        return sum(tag.num_projs for tag in self.tags)

    @cached_property
    def is_segmented(self) -> bool:
        """Whether a project ID stands for a different project in each tag's segment."""
        return any(tag.segment for tag in self.tags)

    def select_rows(self) -> Query:
        """Return a query of (tag, project). A row is repeated only if its tag `may_repeat`."""
        return self.snapshot.select_tag_rows(dict(enumerate(self.tags)))


@dataclass(frozen=True)
class Matches:
    """Itemsets joined to their projects. Grouped by `tags`, `project_count` is their support.

    Attributes:
        itemsets: The itemsets as they appear in `joined`, if they were given.
        needs_sorting: Whether there may be too many groups for a hash table in memory.
    """

    joined: sa.FromClause
    tags: Sequence[Expression]
    project_count: Expression
    itemsets: sa.FromClause | None = None
    needs_sorting: bool = False


class Layout(ABC):
    """A working table in which the projects of itemsets can be counted."""

    @abstractmethod
    def match_pairs(self) -> Matches:
        """Match every pair of tags, the lower ID first."""

    @abstractmethod
    def match_itemsets(self, itemsets: sa.FromClause, size: int, max_rows: int) -> Matches:
        """Match `itemsets`: up to `max_rows` distinct (tag1, …, tagN, …), with ascending IDs."""
