"""What every source gives an engine."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from miner.backends import Database, Engine
from miner.backends.sql import Query
from miner.model.record import Origin
from miner.model.source_spec import SourceSpec


@dataclass(frozen=True)
class SourceRows:
    """(project, spelling) as a query in the engine. Either may be NULL, and rows may repeat.

    Each is text or an integer. With --by there is a third column,
    `segment`, and the query is not live.
    """

    query: Query
    description: str
    # Whether the query reads the source itself, and so may run only once.
    is_live: bool = False
    # Known only where a project can have no tag: the rows of a matrix.
    num_projects: int | None = None
    skipped: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    # (project, spelling) of a live table before any filter, if an index orders it by project.
    sample: Query | None = None


class Source(ABC):
    kind: str  # "database", "file" or "data", which cannot be read again
    location: str  # a URL with no secret in it, or a path
    name: str  # for people
    options: SourceSpec
    database: Database | None = None  # while open

    @property
    def origin(self) -> Origin:
        return Origin(self.kind, self.location)

    @contextmanager
    def open(self) -> Iterator[None]:
        yield

    def read_ahead(self) -> None:
        """Let a server start on the rows that DuckDB is about to be given."""
        return

    @abstractmethod
    def rows(self, engine: Engine) -> SourceRows: ...
