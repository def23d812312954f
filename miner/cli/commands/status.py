from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import miner
from miner.cli import environment, options
from miner.cli.logs import Log
from miner.cli.output import print_data, print_lines
from miner.cli.prometheus import metric_lines
from miner.cli.run_output import outcome
from miner.errors import MinerError
from miner.model.quantities import duration_text, parse_duration

if TYPE_CHECKING:
    from miner import Status


@click.command("status", epilog="Example: miner status --all --max-age 26h")
@options.results
@click.option("--all", "is_all", is_flag=True, help="Cover every job of the store and the file.")
@click.option("--max-age", metavar="TIME", help="Fail if the last success is older, such as 26h.")
@options.output_format("table", "json", "prometheus")
@options.quiet
@click.make_pass_decorator(Log, ensure=True)
def command(
    log: Log, /, db: str, job: str | None, is_all: bool, max_age: str | None, form: str, quiet: bool
) -> None:
    """Show the last run and the last success, and fail if the results are too old."""
    if is_all and job:
        raise click.UsageError("Give --all or --job, not both.")
    limit, file = parse_duration(max_age, "--max-age"), is_all and environment.jobs_in_file(db)
    known = list(file.jobs) if file else []
    try:
        if is_all:
            found = miner.status_of_jobs(db, max_age=limit, also=known)
        else:
            found = [miner.status(db, job=job, max_age=limit)]
    except MinerError as error:
        if form != "prometheus":
            raise
        log.failure(str(error), error.exit_code)
        found = [miner.Status.unknown(db, limit, each) for each in known or [job or ""]]
    if form == "prometheus":  # the gauges tell of trouble, so their file must always be written
        print_lines(metric_lines(found))
        return
    stale = [each for each in found if not each.is_fresh]
    if form == "json" and (stale or not quiet):
        print_data(form, [], map(_record, found))
    elif form == "table":
        print_lines(line for each in (stale if quiet else found) for line in _lines(each))
    if stale and limit is not None:
        problems = " ".join(_problem(each, max_age) for each in stale)
        raise MinerError(f"{problems} See `miner runs`, and check the schedule.")


def _problem(found: Status, max_age: str | None) -> str:
    of_job = f" of {found.job}" if found.job else ""
    if not found.is_known:
        return f"This account cannot read the job {found.job}; `miner grants` prints its grants."
    if found.age is None:
        return f"No run{of_job} has succeeded in {found.store}."
    return f"The last success{of_job} was {duration_text(found.age)} ago, over --max-age {max_age}."


def _record(found: Status) -> dict[str, Any]:
    runs = {"last_run": found.last_run, "last_success": found.last_success}
    record = {"store": found.store, "job": found.job, "is_fresh": found.is_fresh, "age": found.age}
    return record | {name: run and run.as_dict() for name, run in runs.items()}


def _lines(found: Status) -> Iterator[str]:
    yield f"Store         {found.store}" + (f", job {found.job}" if found.job else "")
    if not found.is_known:
        yield "Last success  unknown: this account has no privilege on the job"
        return
    yield f"Last success  {outcome(found.last_success) if found.last_success else 'none'}"
    if found.age is not None:
        yield f"Age           {duration_text(int(found.age))}"
    if found.last_run and found.last_run != found.last_success:
        yield f"Last run      {outcome(found.last_run)}"
