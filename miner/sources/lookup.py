"""Lookup tables: (key, value) rows from a SELECT or a file, which are part of the source.

Not every engine can read two statements in one snapshot. A SELECT therefore runs before and after
the source's rows are read, and the run fails if the part that those rows use has changed.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

import sqlalchemy as sa

from miner.backends.sql import Query
from miner.errors import InputError, LimitError, MinerError, UnclearError
from miner.model.memory import parse_memory_limit
from miner.model.source_spec import SourceSpec
from miner.model.spec import EngineSpec
from miner.model.value_types import is_sql
from miner.sources.base import Source
from miner.sources.lookup_definition import LookupDefinition
from miner.sources.plan import tag_id_of
from miner.sources.relation import Relation
from miner.sources.row_stream import repair_utf8

# A line of an export. The csv module would reject a very long value.
_CSV_VALUE = r'(?:"([^"]*(?:""[^"]*)*)")?'
_CSV_LINE = re.compile(f"{_CSV_VALUE},{_CSV_VALUE}\n")


@dataclass(frozen=True)
class LookupRows:
    """Parallel columns, which spare a tuple for each row. A (key, value) may occur repeatedly."""

    keys: Sequence[str]
    values: Sequence[str]
    row_counts: Sequence[int]

    @classmethod
    def from_counts(cls, counts: Mapping[tuple[str, str], int]) -> LookupRows:
        keys = [key for key, _ in counts]
        values = [value for _, value in counts]
        return cls(keys, values, list(counts.values()))

    def __iter__(self) -> Iterator[tuple[str, str, int]]:
        return zip(self.keys, self.values, self.row_counts, strict=True)

    def __len__(self) -> int:
        return len(self.keys)


class Lookup:
    """One lookup option of an open source. Construction validates a SELECT and reads no row.

    Call `load` before the source's rows are read, and `resolve` after.
    """

    def __init__(self, definition: LookupDefinition, source: Source) -> None:
        self.definition = definition
        self.source = source
        self.memory_limit = parse_memory_limit(_get_engine_spec(source).memory_limit)
        self.relation: Relation | None = None  # None for a file
        self.description: str | None = None  # of how a file was read, once it has been
        self._sql_or_path: str = getattr(source.options, definition.option_name)
        self._query: Query | None = None
        self._use_concatenation = True
        # Concatenated cells are parsed in `resolve`, so that the source's scan starts sooner.
        self._loaded: bytes | LookupRows | None = None
        if is_sql(self._sql_or_path):
            with self._translate_errors():
                self.relation = self._open_relation()
                self._query = _build_query(self.relation)

    def load(self) -> None:
        """Read the lookup's rows."""
        self._loaded = self._read_rows()

    def resolve[Result](self, derive: Callable[[LookupRows], Result]) -> Result:
        """Return `derive(rows)`, verified to be the same now as when `load` was called.

        `derive` must return only what the source's rows use, so that an unrelated change, such as
        a new tag, does not fail the run.
        """
        assert self._loaded is not None, "load() was not called"
        current = self._loaded if self._query is None else self._read_rows()
        result = derive(self._parse_rows(self._loaded))
        if current != self._loaded and derive(self._parse_rows(current)) != result:
            raise MinerError(
                f"The rows of {self.definition.flag} changed while {self.source.name} was read, "
                "so the two may not match. Run it again."
            )
        return result

    def read_once(self) -> LookupRows:
        """Return the rows without verification, for a caller that reads no source row."""
        return self._parse_rows(self._read_rows())

    def _open_relation(self) -> Relation:
        if self.source.database is None:
            raise InputError("a SELECT needs a source in a database")
        relation = Relation(self.source.database, SourceSpec(query=self._sql_or_path))
        if len(relation.names) != 2:
            raise InputError(f"the query has {len(relation.names)} columns")
        return relation

    def _read_rows(self) -> bytes | LookupRows:
        with self._translate_errors():
            rows = self._read_file() if self._query is None else self._read_query(self._query)
        if not isinstance(rows, bytes):
            self._check_row_count(len(rows))
        return rows

    def _read_query(self, query: Query) -> bytes | LookupRows:
        database = self.source.database
        assert database is not None
        if self._use_concatenation:
            data = database.fetch_concatenated(query)
            if data is not None and _has_valid_cells(data):
                return data
            self._use_concatenation = False
        rows = Counter[tuple[str, str]]()
        max_row_count = self._get_max_row_count()
        with closing(database.stream_batches(query)) as chunks:
            for chunk in chunks:
                text = repair_utf8(chunk).decode()
                pairs = _CSV_LINE.findall(text)
                if '""' in text:
                    pairs = [(k.replace('""', '"'), v.replace('""', '"')) for k, v in pairs]
                rows.update(pairs)
                if max_row_count is not None and len(rows) > max_row_count:
                    break
        return LookupRows.from_counts(rows)

    def _read_file(self) -> LookupRows:
        from miner.backends.duckdb.engine import open_duckdb
        from miner.sources.files.lookup_file import read_lookup_file

        spec = self.source.options.get_lookup_file(self.definition.option_name)
        assert spec is not None
        engine_spec = EngineSpec(memory_limit=_get_engine_spec(self.source).memory_limit)
        with open_duckdb(engine_spec) as engine:
            file = read_lookup_file(engine, spec, self.definition, self._get_max_row_count())
        self.description = file.description
        return LookupRows.from_counts(file.row_counts)

    def _parse_rows(self, rows: bytes | LookupRows) -> LookupRows:
        if not isinstance(rows, bytes):
            return rows
        if not rows:
            return LookupRows([], [], [])
        cells = rows.decode(errors="surrogateescape").split("\udcff")
        parsed = LookupRows(cells[::2], cells[1::2], [1] * (len(cells) // 2))
        max_row_count = self._get_max_row_count()
        if max_row_count is not None and len(parsed) > max_row_count:
            self._check_row_count(len(set(parsed)))  # the limit is on distinct rows
        return parsed

    def _get_max_row_count(self) -> int | None:
        if self.memory_limit is None:
            return None
        return self.memory_limit // self.definition.bytes_per_row

    def _check_row_count(self, row_count: int) -> None:
        max_row_count = self._get_max_row_count()
        if max_row_count is not None and row_count > max_row_count:
            raise LimitError(
                f"{self.definition.flag} has over {max_row_count:,} distinct rows, which is the "
                "most that fit in --memory-limit. Raise --memory-limit, or list fewer tags."
            )

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Name the option. A SELECT's advice is replaced, as it refers to the main source."""
        try:
            yield
        except UnclearError:
            raise
        except InputError as error:
            flag = self.definition.flag
            if not is_sql(self._sql_or_path):
                raise InputError(f"{flag}: {error}") from None
            cause = re.split(r"\.(?: (?=[A-Z])|$)", str(error))[0]
            raise InputError(
                f"{flag}: {cause}. Give a SELECT of {self.definition.key_noun} and their "
                f"{self.definition.value_noun}, or a file with those two columns."
            ) from None


def open_lookup(definition: LookupDefinition, source: Source) -> Lookup | None:
    """Return the lookup of an open source, or None if its option is not set."""
    if getattr(source.options, definition.option_name) is None:
        return None
    return Lookup(definition, source)


def _get_engine_spec(source: Source) -> EngineSpec:
    """A job's options include the engine's, but a source may be built from a bare SourceSpec."""
    return source.options if isinstance(source.options, EngineSpec) else EngineSpec()


def _build_query(relation: Relation) -> Query:
    key, value = relation.select([0, 1]).columns
    value_kind = relation.type_of(1).kind
    with relation.database.reading():
        text = relation.database.as_exported(value, value_kind, False)
    return sa.select(tag_id_of(relation, 0, key).label("id"), text.label("name"))


def _has_valid_cells(data: bytes) -> bool:
    """Return whether concatenated cells are UTF-8 and pair up. Only a stream repairs others."""
    try:
        data.replace(b"\xff", b"\n").decode()
    except UnicodeDecodeError:
        return False
    return not data or data.count(b"\xff") % 2 == 1
