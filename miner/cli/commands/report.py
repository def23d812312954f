from typing import Any

import click

from miner.cli import options
from miner.cli.change_output import sensitivity
from miner.cli.export import force_option
from miner.cli.output import print_lines
from miner.cli.text import counted
from miner.reports.options import PAGE_RULES


@click.command("report", epilog='Example: miner report -o tags.html --title "Our tags"')
@click.option(
    "--output",
    "-o",
    default="report.html",
    show_default=True,
    metavar="FILE",
    help="Write the page to this file, whose name must end in .html.",
)
@force_option
@options.results
@click.option("--title", metavar="TEXT", help="Give the page this heading.")
@click.option(
    "--top",
    type=int,
    default=PAGE_RULES,
    show_default=True,
    metavar="N",
    help="Put at most N rules in the page: highlights, pairs, then the best by added value.",
)
@click.option(
    "--since", type=int, metavar="RUN", help="Show the changes since this run, not the one before."
)
@sensitivity
@click.option("--quiet", "-q", is_flag=True, help="Print nothing on success.")
def command(output: str, quiet: bool, **given: Any) -> None:
    """Write the stored results as one HTML page that works offline."""
    from miner.api.page import report

    page = report(output, **given)
    if not quiet:
        rules = counted(page.num_rules, "rule")
        if page.num_shown < page.num_rules:
            rules = f"{page.num_shown:,} of its {rules}"
        print_lines([f"Wrote {page.path}: run {page.run_id}, {rules}."])
