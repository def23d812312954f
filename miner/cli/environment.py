"""Which store and job a command means, from its options, the environment and miner.toml."""

import os
from pathlib import Path

import click
from click.core import ParameterSource

from miner.errors import InputError
from miner.model.job_file import DEFAULT_JOB_FILE, JobFile, job_name, read_job_file

_CONFIG = "miner.config"


def origin(name: str) -> ParameterSource | None:
    """Whether an option was typed, came from the environment, or is its default."""
    return click.get_current_context().get_parameter_source(name)


def not_empty(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    """Click takes an empty variable for none, so a failed `$(cat secret)` would mean miner.db."""
    is_default = origin(option.name or "") is ParameterSource.DEFAULT
    if is_default and os.environ.get(str(option.envvar)) == "":
        raise click.UsageError(f"{option.envvar} is empty. Give it a value, or unset it.", context)
    return value


def keep_config(context: click.Context, option: click.Parameter, path: str | None) -> None:
    context.meta[_CONFIG] = not_empty(context, option, path)


def checked_job(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    return None if name is None else job_name(name)


def job_file() -> JobFile | None:
    path = click.get_current_context().meta.get(_CONFIG)
    if path is None and not Path(DEFAULT_JOB_FILE).exists():
        return None
    return read_job_file(DEFAULT_JOB_FILE if path is None else path)


def store_to_read(context: click.Context, option: click.Parameter, db: str) -> str:
    not_empty(context, option, db)
    if origin("db") is ParameterSource.DEFAULT and (file := job_file()):
        if file.db:
            context.set_parameter_source("db", ParameterSource.DEFAULT_MAP)
        return file.store
    return db


def store_to_write(context: click.Context, option: click.Parameter, db: str) -> str:
    """Trying a file in a folder that has a miner.toml must not reach production."""
    if ParameterSource.COMMANDLINE in (origin("job"), origin("config")):
        return store_to_read(context, option, db)
    not_empty(context, option, db)
    return db


def jobs_in_file(db: str) -> JobFile | None:
    """The file, if its jobs are meant. A store that was typed leaves an untyped file out."""
    if origin("db") is ParameterSource.COMMANDLINE and origin("config") is not origin("db"):
        return None
    file = job_file()
    return file if file and (file.db is None or _database(file.db) == _database(db)) else None


def agreed(variable: str, in_file: str, file: JobFile) -> str:
    """The file's URL, with any login and options that the variable has for the same database."""
    from miner.backends import url_of

    if not (given := os.environ.get(variable)):
        return in_file
    if _database(given) != _database(in_file):
        raise InputError(
            f"{variable} and {file.path} name different databases. Unset {variable}, or correct "
            "one of them."
        )
    url = url_of(given)
    return url.set(query={**url_of(in_file).query, **url.query}).render_as_string(False)


def _database(target: str) -> tuple[object, ...]:
    from miner.backends import url_of
    from miner.backends.urls import schema_of

    url = url_of(target)
    return url.drivername, url.host, url.port, url.database, schema_of(url)


def source_beside(file: object, given: str | None) -> str | None:
    """A file that was typed overrules MINER_SOURCE."""
    return None if file and origin("source") is ParameterSource.ENVIRONMENT else given


def is_on_server(source: object) -> bool:
    from miner.backends.urls import is_server, parse_url
    from miner.sources.choose import is_url

    return isinstance(source, str) and is_url(source) and is_server(parse_url(source))


def need_stated_store(source: object, otherwise: str = ", or use --no-publish") -> None:
    """A cron job that lost MINER_DB must fail, not fill a miner.db that nobody reads."""
    if is_on_server(source) and origin("db") is ParameterSource.DEFAULT:
        raise InputError(
            f"A source on a server needs a stated store. Set MINER_DB or --db{otherwise}."
        )
