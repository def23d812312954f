import os
from functools import partial

import click

import miner
from miner.cli import environment, options
from miner.cli.logs import Log
from miner.cli.output import print_lines
from miner.cli.run_output import carry_out, logging_options, print_results
from miner.errors import InputError, MinerError, SignalledError
from miner.model.job_file import DEFAULT_JOB_FILE, JobFile
from miner.model.spec import Spec


@click.command("run", epilog="Example: miner run posts --dry-run")
@click.argument("jobs", nargs=-1, metavar="[JOB]…")
@click.option("--all", "is_all", is_flag=True, help="Run every job, even after one has failed.")
@options.config
@options.of(Spec, only=("replace", "allow_shrink"))
@logging_options
@click.make_pass_decorator(Log, ensure=True)
def command(
    log: Log, /, jobs: tuple[str, ...], is_all: bool, dry_run: bool, quiet: bool, **guards: bool
) -> int:
    """Run jobs that miner.toml describes, each into tables of its own."""
    if (file := environment.job_file()) is None:
        raise InputError(f"There is no {DEFAULT_JOB_FILE} here. Name the file with --config.")
    if bool(jobs) == is_all or not file.jobs:
        have = ", ".join(file.jobs) or "none; add one, such as [jobs.posts]"
        raise InputError(f"Name a job, or give --all. The jobs in {file.path} are: {have}.")
    names, level = jobs or tuple(file.jobs), log.level(quiet, guards.pop("verbose"))
    db, exit_code = _store(file, names), 0
    for name in names:
        if len(names) > 1 and not quiet:
            print_lines([*[""] * (name != names[0]), f"Job       {name}"])
        work = partial(miner.dry_run_job if dry_run else miner.run, name, file, db=db, **guards)
        try:
            if result := carry_out(work, log, level, "table", is_stored=True):
                print_results(result, "table", None, is_stored=True, has_rules=True)
        except SignalledError:
            raise
        except MinerError as error:
            log.failure(f"Job {name}: {error}", error.exit_code)
            exit_code = exit_code or error.exit_code
    return exit_code


def _store(file: JobFile, names: tuple[str, ...]) -> str:
    """The environment may add a login to the file's database, but may not name another."""
    db = os.environ.get("MINER_DB")
    agreed = environment.agreed("MINER_DB", file.db, file) if file.db else db
    if agreed == "":
        raise InputError("MINER_DB is empty. Give it a value, or unset it.")
    for job in map(file.job, names):
        if job.data is None:
            environment.agreed("MINER_SOURCE", job.source or agreed or file.store, file)
        if not agreed and environment.is_on_server(job.source):
            raise InputError(f"A source on a server needs a stated store. Set db in {file.path}.")
    return agreed or file.store
