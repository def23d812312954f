"""A snapshot that holds the source's rows as they are."""

from collections import Counter
from functools import cached_property

import sqlalchemy as sa

from miner.backends.sql import Expression, Query, holds_integers, integer
from miner.repositories.layouts.snapshot import Snapshot
from miner.sources.dictionary import Spelling


class RowSnapshot(Snapshot):
    """`table` is (project, spelling). A spelling is text or an integer."""

    @cached_property
    def is_known_unique(self) -> bool:
        """Whether the rows ascend strictly, as a link table's index gives them, so none repeats."""
        if not (self.engine.scans_in_order and holds_integers(self.table.c.spelling)):
            return False
        project, spelling = self.table.c["project", "spelling"]
        return self._is_ascending(spelling, project) or self._is_ascending(project, spelling)

    def count_spellings(self) -> list[Spelling]:
        row_counts = Counter[str]()
        project_counts = Counter[str]()
        rows = sa.select(self.table.c.spelling, self.table.c.project)
        is_unique = self.is_known_unique
        for partition in [rows] if is_unique else self.engine.partition_by_project(rows):
            spelling, project = partition.subquery().columns
            counts = sa.func.count(), sa.func.count(project if is_unique else project.distinct())
            query = sa.select(self.engine.as_text(spelling), *counts).group_by(spelling)
            for text, row_count, project_count in self.engine.fetch(query):
                row_counts[text] += row_count
                project_counts[text] += project_count
        return [Spelling(text, count, project_counts[text]) for text, count in row_counts.items()]

    def _is_ascending(self, major: Expression, minor: Expression) -> bool:
        """Return whether each row's (major, minor) is greater than that of the row before."""
        previous_major = sa.func.lag(major).over()
        previous_minor = sa.func.lag(minor).over()
        has_risen = (major > previous_major) | (major == previous_major) & (minor > previous_minor)
        comparisons = sa.select(has_risen.label("has_risen")).subquery()
        # The first row has no predecessor, so it is the one row that may fail.
        failures = sa.select(integer(1)).where(comparisons.c.has_risen.is_not(sa.true())).limit(2)
        return len(self.engine.fetch(failures)) < 2

    def _add_projects(self, labels: Query) -> Query:
        return labels.add_columns(self.table.c.project)
