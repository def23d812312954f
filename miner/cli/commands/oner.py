import logging
from typing import Any

import click

from miner import oner
from miner.cli import options
from miner.cli.environment import need_stated_store, source_beside
from miner.cli.logs import logging_to_stderr
from miner.cli.oner_output import print_csv, print_model
from miner.cli.output import print_data, print_lines
from miner.errors import InputError
from miner.model.spec import Spec
from miner.oner.settings import DEFAULT_NAME, FILE_OPTIONS, MIN_BUCKET, SHARED_OPTIONS

_SHOWN_BRANCHES = 20

_name = click.option(
    "--name",
    default=DEFAULT_NAME,
    help=f"Use the model of this name. The default is {DEFAULT_NAME}.",
)
_decimal_comma = click.option("--decimal-comma", is_flag=True, help="Read 5,1 in a file as 5.1.")


def _columns(option: str, text: str) -> options.Decorator:
    return click.option(option, multiple=True, metavar="A,B,…", help=text)


@click.group("oner")
def command() -> None:
    """Find the one feature that best predicts a class."""


@command.command(epilog="Example: miner oner fit churn.csv --target churned --test-size 0.25")
@click.argument("file", required=False)
@click.option(
    "--target",
    required=True,
    metavar="COL",
    help="Predict this column: a name, or a position from 1.",
)
@_columns("--features", "Choose among these columns only.")
@_columns("--ignore", "Leave these columns out.")
@_columns("--categorical", "Take these for categories, even if they look like numbers or ids.")
@_columns("--numeric", "Take these for measurements, where any other cell is missing.")
@click.option(
    "--bins",
    default="holte",
    metavar="holte|mean|N",
    help="Cut numbers in this way. The default is holte.",
)
@click.option(
    "--min-bucket",
    type=int,
    metavar="N",
    help="Give an interval at least N rows of one class. "
    f"The default is {MIN_BUCKET}, and more for a large class.",
)
@click.option("--test", metavar="FILE", help="Test the model on this file.")
@click.option("--test-size", metavar="SHARE", help="Test on a share of the rows, such as 0.25.")
@click.option(
    "--seed", type=int, metavar="N", help="Choose the rows of --test-size by N. The default is 0."
)
@_name
@options.store_to_write
@options.source("Read --table from this database.")
@click.option("--table", metavar="NAME", help="Read this table or view, in place of a file.")
@options.of(Spec, only=set(SHARED_OPTIONS) - {"table", "engine"})
@_decimal_comma
@click.option(
    "--engine",
    type=click.Choice(["database", "duckdb"]),
    help="Count in the source's database, or in DuckDB.",
)
@click.option("--no-publish", is_flag=True, help="Print the model and store nothing.")
@options.output_format("table", "json")
@options.quiet
def fit(
    file: str | None,
    db: str,
    source: str | None,
    no_publish: bool,
    form: str,
    quiet: bool,
    **settings: Any,
) -> None:
    """Learn a rule and store it.

    FILE is a table of features and a class, or - for standard input.
    """
    source = source_beside(file, source)
    if source and not no_publish:
        need_stated_store(source)
    if not (file or source):
        source = db
    model = oner.fit(file, db=None if no_publish else db, source=source, **settings)
    if quiet:
        return
    if form == "json":
        print_data(form, [], [model.as_dict()])
    elif no_publish:
        print_model(model)
    else:
        print_model(model, _SHOWN_BRANCHES)
        print_lines(["", f"Stored as {model.name!r}."])


@command.command(epilog="Example: miner oner predict new.csv > predicted.csv")
@click.argument("file")
@_name
@options.store
@options.of(Spec, only=FILE_OPTIONS)
@_decimal_comma
@options.output_format("csv", "json")
def predict(file: str, name: str, db: str, form: str, **reading: Any) -> None:
    """Write a file's rows, each with its prediction."""
    with logging_to_stderr(logging.WARNING):
        rows = oner.predict_rows(oner.load_model(db, name), file, **reading)
        if form == "csv":
            print_csv(rows)
            return
        header = next(rows)
        if len(set(header)) < len(header):
            raise InputError(f"{file} has two columns of one name. Rename one, or write CSV.")
        print_data(form, [], (dict(zip(map(str, header), row, strict=True)) for row in rows))


@command.command(epilog="Example: miner oner show --sql --dialect mysql")
@_name
@options.store
@click.option("--sql", is_flag=True, help="Print a CASE expression that predicts the same.")
@click.option(
    "--dialect",
    metavar="NAME",
    help="Write the SQL of mysql, mariadb, postgresql, sqlite or duckdb. The default is the "
    "store's.",
)
@options.output_format("table", "json")
def show(name: str, db: str, sql: bool, dialect: str | None, form: str) -> None:
    """Print a stored model."""
    from miner.backends import url_of  # which loads SQLAlchemy

    if sql and form != "table":
        raise click.UsageError("Give --sql or --format, not both.")
    model = oner.load_model(db, name)
    if sql or dialect:
        print_lines(model.to_sql(dialect or url_of(db).get_backend_name()).split("\n"))
    elif form == "json":
        print_data(form, [], [model.as_dict()])
    else:
        print_model(model)
