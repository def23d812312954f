from typing import Any

import click

from miner.cli import options
from miner.cli.change_output import print_diff, sensitivity
from miner.cli.export import to_file
from miner.reports.options import KINDS

_IN_TABLE = 10


@click.command("diff", epilog="Example: miner diff --no-borderline --top 20")
@click.argument("runs", nargs=-1, type=int, metavar="[RUN [RUN]]")
@click.option(
    "--segments", nargs=2, metavar="NAME NAME", help="Compare two segments of the last run instead."
)
@options.results
@sensitivity
@click.option(
    "--only",
    "kinds",
    multiple=True,
    type=click.Choice(KINDS),
    help="List only this kind of change.",
)
@click.option(
    "--tag", "tags", multiple=True, metavar="TAG", help="Keep rules with it on either side."
)
@click.option("--no-borderline", is_flag=True, help="Do not list borderline rules.")
@click.option(
    "--top",
    metavar="N|all",
    help=f"List N rules of each kind. The default is {_IN_TABLE} in a table, and otherwise all.",
)
@options.output_format("table", "csv", "json")
@to_file("Changes")
def command(
    runs: tuple[int, ...],
    segments: tuple[str, str] | None,
    no_borderline: bool,
    top: str | None,
    form: str,
    **given: Any,
) -> None:
    """Show new, vanished, stronger and weaker rules.

    Compares the last two runs, or RUN with the last, or the first RUN with the second.
    """
    from miner.api.changes import diff
    from miner.api.segments import diff_segments
    from miner.model.quantities import parse_size

    if len(runs) > 2:
        raise click.UsageError("Give at most two runs.")
    if runs and segments:
        raise click.UsageError("Only the last run has segments. Give runs or --segments, not both.")
    limit = parse_size(_IN_TABLE if top is None and form == "table" else top, "--top")
    given |= {"borderline": not no_borderline, "top": limit}
    print_diff(diff_segments(*segments, **given) if segments else diff(*runs, **given), form)
