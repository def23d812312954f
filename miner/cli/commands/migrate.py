import sys
from contextlib import suppress

import click

import miner
from miner.cli import environment, options
from miner.cli.text import visible


@click.command("migrate", epilog="Example: miner migrate --sql > upgrade.sql")
@options.results
@click.option("--sql", is_flag=True, help="Change nothing, and print the statements for a DBA.")
@click.option(
    "--to",
    default="head",
    metavar="REVISION",
    help="Move one job to this revision; base drops its tables. The default is head, the newest.",
)
@click.option("--yes", "-y", is_flag=True, help="Drop tables without asking, as a script must.")
def command(db: str, job: str | None, sql: bool, to: str, yes: bool) -> None:
    """Create the tables of --job or of miner.toml's jobs, and upgrade every job in the store."""
    file = environment.jobs_in_file(db) if job is None and to == "head" else None
    jobs = list(file.jobs) if file else job
    if sql:
        statements = miner.migration_sql(db, to=to, job=jobs)
        click.echo("\n\n".join(f"{each};" for each in statements) or "-- Nothing to do.")
        return
    needs_confirmation = to != "head" and not yes
    statements = miner.migrate(
        db, to=to, job=jobs, confirm=_confirm if needs_confirmation else None
    )
    click.echo(f"Migrated to {to}." if statements else f"Already at {to}.")


def _confirm(drops: list[str]) -> None:
    click.echo("\n".join(map(visible, drops)), err=True)
    if sys.stdin is not None and sys.stdin.isatty():
        with suppress(click.Abort):
            if click.confirm("This deletes what those hold. Go on?", err=True):
                return
    raise miner.InputError("Nothing was changed. Add --yes to drop the tables.")
