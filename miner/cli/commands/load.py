from contextlib import suppress
from typing import Any

import click

import miner
from miner.cli import options
from miner.cli.output import print_lines
from miner.cli.text import counted
from miner.model.source_spec import SourceSpec


@click.command("load", cls=options.InSections, epilog="Example: miner load tags.csv --truncate")
@options.files
@options.store_to_write
@options.of(
    SourceSpec,
    but=(
        "table",
        "max_project_size",
        "tag_names",
        "tag_names_columns",
        "tag_names_sheet",
        "tag_parents",
        "tag_parents_columns",
        "tag_parents_sheet",
        "by",
        "period",
        "time_zone",
        "enable_row_security",
    ),
)
@click.option("--truncate", is_flag=True, help="Delete the stored rows first.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before deleting.")
@click.option("--quiet", "-q", is_flag=True, help="Print nothing on success.")
def command(file: object, truncate: bool, yes: bool, quiet: bool, **given: Any) -> None:
    """Add a file's rows to project_tags, all or nothing."""
    if file is None:
        raise click.UsageError("Give a file.")

    def confirm(number: int) -> None:
        warning = f"--truncate deletes {counted(number, 'row')} from project_tags."
        with suppress(click.Abort):  # nobody is there to answer
            if not number or (file != "-" and click.confirm(f"{warning} Go on?", err=True)):
                return
        raise miner.InputError(f"{warning} Nothing was changed; add --yes to confirm.")

    loaded = miner.load(file, truncate=truncate, confirm=None if yes else confirm, **given)
    if quiet:
        return
    lines = [f"Read as   {loaded.reading}"]
    if truncate:
        lines.append(f"Deleted   {counted(loaded.num_deleted, 'row')}")
    lines += [f"Skipped   {counted(n, 'row')}: {reason}" for reason, n in loaded.skipped.items()]
    if loaded.first_id is not None:
        lines.append(f"Numbered  the baskets from {loaded.first_id}")
    lines += [f"Note      {note}" for note in loaded.notes]
    print_lines([*lines, f"Added     {counted(loaded.num_added, 'row')} to project_tags"])
