"""Fit, load and apply a model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, TypedDict, Unpack

from miner.backends import Target
from miner.backends.duckdb.engine import DuckDB, open_duckdb
from miner.errors import InputError
from miner.model.quantities import Share
from miner.model.secrets import redact_sql
from miner.model.source_spec import SourceSpec
from miner.model.spec import DEFAULT_STORE, EngineSpec, Spec
from miner.model.value_types import check_flag, parse_text
from miner.oner.columns import Reader
from miner.oner.files import FileReader
from miner.oner.learner import learn
from miner.oner.model import Model
from miner.oner.prediction import predicted_rows, with_test
from miner.oner.readers import CopyReader, ServerReader
from miner.oner.settings import (
    DEFAULT_NAME,
    FILE_OPTIONS,
    SHARED_OPTIONS,
    Choice,
    Columns,
    check_name,
    parse_binning,
    parse_split,
)
from miner.oner.storage import check_store, read_model, write_model
from miner.runner.session import Session, open_session
from miner.sources.choose import source_for
from miner.sources.file import FileSource
from miner.sources.relation import Relation


class FileKeywords(TypedDict, total=False):
    names: str | Sequence[str] | None
    encoding: str | None
    sheet: str | None


def fit(
    data: object = None,
    *,
    target: str,
    db: Target | None = None,
    name: str = DEFAULT_NAME,
    source: Target | None = None,
    features: Columns = (),
    ignore: Columns = (),
    categorical: Columns = (),
    numeric: Columns = (),
    bins: str | int = "holte",
    min_bucket: int | None = None,
    test: object = None,
    test_size: Share | None = None,
    seed: int | None = None,
    decimal_comma: bool = False,
    **options: Any,
) -> Model:
    """Find the one feature that best predicts `target`, and store the model if `db` is given.

    `data` and `test` are each a path or a pandas or Polars frame. Without `data`, `table` is read
    from the database `source`, or else from `db`. The other keywords are the options of
    `miner oner fit`.
    """
    check_name(name)
    decimal_comma = check_flag(decimal_comma, "--decimal-comma")
    choice = Choice(parse_text(target, "--target"), features, ignore, categorical, numeric)
    binning = parse_binning(bins, min_bucket)
    split = parse_split(test_size, seed, has_test=test is not None)
    for keyword in options.keys() - SHARED_OPTIONS:
        raise TypeError(f"unexpected keyword argument {keyword!r}")
    if (engine := options.get("engine")) not in (None, "database", "duckdb"):
        raise InputError(f"--engine is database or duckdb for OneR; got {engine!r}.")
    spec = Spec.of(options)
    if data is None and not (spec.table and (source or db)):
        raise InputError("There is nothing to read. Give a file, or --table in a database.")
    # Beside a table, the options for files are those of the test file.
    of_files = SourceSpec.of({key: options[key] for key in FILE_OPTIONS if key in options})
    is_beside = data is None and test is not None
    table_options = SourceSpec(
        table=spec.table, where=spec.where, enable_row_security=spec.enable_row_security
    )
    rows = source_for(data, source, db, table_options if is_beside else spec)
    if decimal_comma and test is None and rows.kind == "database":
        raise InputError("--decimal-comma does not apply to a database. Leave it out.")

    with open_session(rows, spec) as session:
        if db is not None:
            check_store(db)
        reader = _reader(session, choice.target, decimal_comma)
        model = replace(learn(reader, choice, binning, split), name=name)
        if rows.kind != "database":
            model = replace(model, source=rows.location)
        if test is not None:
            with open_duckdb(spec) as duck, session.watchdog.cancelling(duck.cancel):
                file = FileReader(_file(test, of_files), duck, model.target, decimal_comma)
                model = with_test(model, file)
        if db is not None:
            session.watchdog.check()
            write_model(db, model)
    return model


def _reader(session: Session, target: str, decimal_comma: bool) -> Reader:
    source, engine = session.source, session.engine
    if isinstance(source, FileSource) and isinstance(engine, DuckDB):
        return FileReader(source, engine, target, decimal_comma)
    assert session.database
    where = source.options.where
    name = source.name + (f" where {redact_sql(where)}" if where else "")
    reader = CopyReader if isinstance(engine, DuckDB) else ServerReader
    return reader(Relation(session.database, source.options), name, engine)


def _file(data: object, options: SourceSpec) -> FileSource:
    if data is None or not isinstance(file := source_for(data, None, None, options), FileSource):
        raise InputError("A model is tested on, and predicts for, a file or a frame. Give one.")
    return file


def load_model(db: Target = DEFAULT_STORE, name: str = DEFAULT_NAME) -> Model:
    return read_model(db, check_name(name))


def predict(
    model: Model, data: object, *, decimal_comma: bool = False, **reading: Unpack[FileKeywords]
) -> list[str]:
    """The class of each row of a file or a frame, in order."""
    rows = _rows(model, data, decimal_comma, reading, with_cells=False)
    return [str(row[-1]) for row in islice(rows, 1, None)]


def predict_rows(
    model: Model, data: object, *, decimal_comma: bool = False, **reading: Unpack[FileKeywords]
) -> Iterator[tuple[str | None, ...]]:
    """The header, then each row's cells as text with its prediction last. Rows are streamed."""
    return _rows(model, data, decimal_comma, reading, with_cells=True)


def _rows(
    model: Model, data: object, decimal_comma: bool, reading: FileKeywords, with_cells: bool
) -> Iterator[tuple[str | None, ...]]:
    decimal_comma = check_flag(decimal_comma, "--decimal-comma")
    source = _file(data, SourceSpec.of(reading))
    with open_duckdb(EngineSpec()) as duck:
        file = FileReader(source, duck, model.feature, decimal_comma)
        yield from predicted_rows(model, file, with_cells)
