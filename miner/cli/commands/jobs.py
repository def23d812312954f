import click

import miner
from miner.cli import environment, options
from miner.cli.output import print_data, print_table

_COLUMNS = ("job", "last_success", "last_status", "num_rules", "source")
_UNREADABLE = "no privilege"


@click.command("jobs", epilog="Example: miner jobs --format json")
@options.any_job
@options.output_format("table", "csv", "json")
def command(db: str, form: str) -> None:
    """List the jobs of the store and of miner.toml, each with its last success and source."""
    file = environment.jobs_in_file(db)
    rows = []
    for each in miner.status_of_jobs(db, also=file.jobs if file else ()):
        success, run = each.last_success, each.last_success or each.last_run
        when, state = success and success.finished_at, each.last_run and each.last_run.status
        if not each.is_known:
            state = _UNREADABLE
        rows.append([each.job, when, state, success and success.num_rules, run and run.source])
    if form != "table":
        print_data(form, _COLUMNS, (dict(zip(_COLUMNS, row, strict=True)) for row in rows))
        return
    print_table(
        ["job", "last success (UTC)", "last run", "rules", "source"],
        (
            [job or "(unnamed)", _format_last_success(when, state), state, *rest]
            for job, when, state, *rest in rows
        ),
    )


def _format_last_success(finished_at: object, state: object) -> str:
    if state == _UNREADABLE:
        return "unknown"
    return f"{finished_at:%Y-%m-%d %H:%M:%S}" if finished_at else "never"
