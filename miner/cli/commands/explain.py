from typing import Any

import click

import miner
from miner.cli import options
from miner.cli.output import print_data, print_lines
from miner.cli.segment_output import print_trend
from miner.model.number_format import format_measure
from miner.model.source_spec import SourceSpec
from miner.model.spec import EngineSpec


@click.command("explain", cls=options.InSections, epilog="Example: miner explain GPL,Linux POSIX")
@click.argument("sides", nargs=-1, metavar="X Y")
@click.option(
    "--if", "left", multiple=True, metavar="TAG", help="Add this tag to X, even if it has a comma."
)
@click.option("--then", "right", multiple=True, metavar="TAG", help="Add this tag to Y.")
@click.option("--segments", is_flag=True, help="Show the rule from X to Y in each segment.")
@options.results
@options.source("Count in this source. The default is the last run's.", "URL|FILE")
@options.of(SourceSpec, EngineSpec)
@options.output_format("table", "csv", "json")
def command(
    sides: tuple[str, ...], left: tuple[str, ...], right: tuple[str, ...], form: str, **given: Any
) -> None:
    """Show support, and confidence and added value both ways.

    X and Y are each a tag, or several joined with commas. What the store lacks is counted in the
    source.
    """
    if len(sides) + bool(left) + bool(right) != 2:
        raise click.UsageError("Give two sides, with commas between the tags of a side.")
    answer = miner.explain(left or sides[0], right or sides[-1], **given)
    rules = answer.forward, answer.backward
    if form != "table":
        records = [
            rule.as_dict() | {"is_live": answer.is_live} for rule in answer.segments or rules
        ]
        print_data(form, list(records[0]), records)
        return
    both, width = answer.forward, max(len(str(rule)) for rule in rules)
    print_lines(
        [
            f"Together in {both.num_projs:,} of {both.num_projects:,} projects: "
            f"S = {format_measure(both.support)}",
            *(
                f"{rule!s:{width}}  C = {format_measure(rule.confidence)}  "
                f"AV = {format_measure(rule.added_value)}  lift = {format_measure(rule.lift)}  "
                f"({rule.num_projs:,} of {rule.antecedent_projs:,})"
                for rule in rules
            ),
            f"These figures are live: counted just now in {answer.source}."
            if answer.is_live
            else f"From the stored counts of {answer.source}.",
        ]
    )
    if answer.segments:
        print_trend(answer.segments)
