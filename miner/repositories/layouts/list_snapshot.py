"""A snapshot of posting lists, for an engine that is slow to write a row for each source row."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import orjson
import sqlalchemy as sa

from miner.backends.engine import Engine
from miner.backends.posting_lists import PostingListCodec
from miner.backends.sql import Query, total
from miner.repositories.layouts.snapshot import Snapshot
from miner.sources.dictionary import Spelling, Tag

if TYPE_CHECKING:
    from miner.model.itemsets import Integers


class ListSnapshot(Snapshot):
    """`table` is (spelling, block, projects, num_rows). `projects` lists distinct IDs."""

    def __init__(
        self,
        engine: Engine,
        table: sa.FromClause,
        ids: sa.FromClause | None,
        codec: PostingListCodec,
    ) -> None:
        super().__init__(engine, table, ids)
        self._codec = codec

    def count_spellings(self) -> list[Spelling]:
        columns = self.table.c
        project_count = total(self._codec.count_projects(columns.projects))
        query = sa.select(columns.spelling, total(columns.num_rows), project_count)
        return [Spelling(*row) for row in self.engine.fetch(query.group_by(columns.spelling))]

    def _add_projects(self, labels: Query) -> Query:
        return self._codec.expand_projects(labels, self.table.c.projects)

    def _select_memberships(self, tags: Mapping[int, Tag]) -> Query:
        return self._join_tags(tags).add_columns(self.table.c.projects)

    def _fetch_memberships(self, query: Query) -> Integers:
        import numpy as np  # a run imports it while the source is read

        rows = self.engine.fetch(query)
        tag_ids = np.array([tag_id for tag_id, _ in rows], np.int64)
        lengths = np.array([projects.count(b",") + 1 for _, projects in rows], np.int64)
        joined = b",".join(projects for _, projects in rows)
        project_ids = np.array(orjson.loads(b"[%b]" % joined), np.int64)
        return np.column_stack([tag_ids.repeat(lengths), project_ids])
