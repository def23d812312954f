"""The project IDs of one spelling as one SQL value."""

from typing import Protocol

from miner.backends.sql import Expression, Query


class PostingListCodec(Protocol):
    """Builds and reads posting lists. A fetched list is its IDs in decimal, between commas."""

    def get_block(self, project: Expression) -> Expression:
        """Return the number of a range of IDs that is narrow enough to fit into one list."""

    def aggregate_projects(self, project: Expression) -> Expression:
        """Return the aggregate of a group's distinct project IDs."""

    def count_projects(self, projects: Expression) -> Expression:
        """Return the length of a list."""

    def expand_projects(self, rows: Query, projects: Expression) -> Query:
        """Repeat each of `rows` for each ID in its list `projects`, in a column `project`."""
