"""Named jobs: run one from its file, and print what an account needs for them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from miner.api.runs import Result
from miner.backends import Database, Target, connect, url_of
from miner.backends.urls import schema_of, shown
from miner.model.job_file import DEFAULT_JOB_FILE, JobFile, read_job_file
from miner.model.record import Origin, Record
from miner.model.source_spec import SourceSpec
from miner.model.spec import DEFAULT_STORE, Spec
from miner.model.tags import Tags, as_tags
from miner.model.value_types import check_flag, parse_text
from miner.runner import pipeline
from miner.runner.preview import Preview, preview
from miner.sources.base import Source
from miner.sources.choose import source_for
from miner.store.current import read_current
from miner.store.job import Store, stored_jobs
from miner.store.privileges import model_grants, store_grants

Config = str | PathLike[str] | JobFile


def run(
    job: str, config: Config = DEFAULT_JOB_FILE, *, db: Target | None = None, **guards: bool
) -> Result:
    """Run a job of `miner.toml`. `db` stands in for the file's store.

    The other keywords are `replace` and `allow_shrink`, which the file cannot give.
    """
    source, store, record = _planned(job, config, db, **guards)
    return Result(pipeline.run(source, store, job, record), store, job)


def dry_run_job(
    job: str, config: Config = DEFAULT_JOB_FILE, *, db: Target | None = None, **guards: bool
) -> Preview:
    """What `dry_run` is to `mine`, this is to `run`."""
    source, store, record = _planned(job, config, db, **guards)
    return preview(source, store, job, record)


def _planned(
    name: str, config: Config, db: Target | None, **guards: bool
) -> tuple[Source, Target, Record]:
    for keyword in guards.keys() - {"replace", "allow_shrink"}:
        raise TypeError(f"unexpected keyword argument {keyword!r}; set it in the file")
    file = _file(config)
    job, store = file.job(name), file.store if db is None else db
    lifted: Mapping[str, Any] = guards
    source = source_for(job.data, job.source, store, job.spec)
    return source, store, Record(source.origin, replace(job.spec, **lifted), is_from_file=True)


def _file(config: Config) -> JobFile:
    return config if isinstance(config, JobFile) else read_job_file(config)


def grants(
    account: str,
    db: Target = DEFAULT_STORE,
    *,
    job: Tags | None = None,
    config: Config | None = None,
    oner: bool = False,
) -> list[str]:
    """The least grants to run some jobs and read their results; by default, all that are known.

    A job's source is taken from `config`, or else from its published run. A line that starts
    with `--` names what must be granted by hand.
    """
    account = parse_text(account, "ACCOUNT")
    oner = check_flag(oner, "--oner")
    file = None if config is None else _file(config)
    with connect(db) as database:
        stored = [name for name in stored_jobs(database) if Store(database, name).is_readable()]
        names = as_tags(job) if job else sorted({*stored, *(file.jobs if file else ())}) or [""]
        lines = []
        for name in names:
            store = Store(database, name)
            if file and name in file.jobs:
                record = _planned(name, file, db)[2]
            else:
                current = read_current(store) if store.revision() else None
                record = current.record if current else Record(None, Spec())
            lines += [*_source_grants(database, account, record), *store_grants(store, account)]
        lines += model_grants(database, account) if oner else ()
    return list(dict.fromkeys(lines))


def _source_grants(database: Database, account: str, job: Record) -> Iterator[str]:
    here = Origin("database", shown(url_of(database.url)))
    origin, spec = job.origin or here, job.spec.in_database()
    if origin.kind != "database":
        return
    if replace(origin, schema=None).place != here.place:
        yield f"-- Also grant SELECT on the source in {origin.location!r}, and temporary tables."
        return
    has_other_search_path = origin.connection is not None and origin.schema != schema_of(
        database.url
    )
    if spec.table and "." not in spec.table and has_other_search_path:
        yield f"-- Also grant SELECT on {spec.table!r} of the source, and USAGE on its schema."
    elif spec.table:
        yield from database.build_source_grants(account, spec.table)
    for each in SourceSpec.options():
        value = getattr(spec, each.name)
        if each.value_type.is_sql(value) and "select" in value.casefold():
            yield f"-- Also grant SELECT on each table that {each.flag} reads."
    if spec.engine in (None, "database"):
        yield from database.counting_grants(account)
