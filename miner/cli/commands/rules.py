from typing import Any

import click

import miner
from miner.cli import options
from miner.cli.export import to_file
from miner.cli.output import enable_exit_on_broken_pipe
from miner.cli.rule_output import choices, print_rules
from miner.model.spec import RuleSpec
from miner.rules.filters import RuleFilter
from miner.rules.measures import MEASURE_NAMES, measure_names
from miner.rules.significance import ALTERNATIVES, CORRECTIONS


@click.command(
    "rules",
    epilog=f"The measures are {', '.join(MEASURE_NAMES)}.\n\n"
    "Example: miner rules --if python --min-confidence 80% --top 20",
)
@options.results
@options.of(RuleSpec, only=("if_tags", "then_tags"))
@click.option(
    "--tag", "tags", multiple=True, metavar="TAG", help="Keep rules with it on either side."
)
@click.option("--exclude", multiple=True, metavar="TAG", help="Drop rules with it on either side.")
@click.option("--size", type=int, metavar="N", help="Keep rules of exactly N tags.")
@click.option("--segment", metavar="NAME", help="Take the rules of this segment of --by.")
@click.option(
    "--distinctive",
    is_flag=True,
    help="Keep a segment's rules whose confidence differs from that of the other projects, the "
    "largest difference first.",
)
@choices()
@click.option(
    "--alpha", default="0.05", metavar="SHARE", help="Test at this level. The default is 0.05."
)
@click.option(
    "--correction",
    type=click.Choice(CORRECTIONS),
    default="holm",
    help="Allow for the number of tests in this way. The default is holm.",
)
@click.option(
    "--alternative",
    type=click.Choice(ALTERNATIVES),
    default="greater",
    help="Test whether the sides meet more or less often than by chance. The default is greater.",
)
@options.top
@click.option(
    "--measure", "measures", multiple=True, metavar="NAME|all", help="Show this measure too."
)
@options.output_format("table", "book", "csv", "json")
@to_file("Rules")
def command(db: str, job: str | None, measures: tuple[str, ...], form: str, **filters: Any) -> None:
    """Filter, sort and print the stored rules."""
    enable_exit_on_broken_pipe()
    shown = measure_names([*measures, *RuleFilter.of(filters).measures()])
    rules = miner.iter_rules(db, job=job, **filters)
    print_rules(rules, form, shown, in_segment=filters["segment"] is not None)
