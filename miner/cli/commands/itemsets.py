from typing import Any

import click

import miner
from miner.cli import options
from miner.cli.export import to_file
from miner.cli.output import enable_exit_on_broken_pipe
from miner.cli.rule_output import print_itemsets


@click.command("itemsets", epilog="Example: miner itemsets --size 2 --top 20")
@options.results
@click.option(
    "--tag", "--if", "tags", multiple=True, metavar="TAG", help="Keep itemsets that have it."
)
@click.option("--size", type=int, metavar="N", help="Keep itemsets of exactly N tags.")
@click.option(
    "--min-support", metavar="SHARE", help="Keep itemsets with at least this support, such as 10%."
)
@click.option("--closed", is_flag=True, help="Keep those whose every superset is rarer.")
@click.option("--maximal", is_flag=True, help="Keep those with no frequent superset.")
@click.option(
    "--sort",
    default="support",
    metavar="support|size|tags",
    help="Sort by this. The default is support.",
)
@click.option("--ascending", is_flag=True, help="Put the lowest first.")
@options.top
@options.output_format("table", "book", "csv", "json")
@to_file("Itemsets")
def command(db: str, form: str, **filters: Any) -> None:
    """Filter, sort and print the stored itemsets."""
    enable_exit_on_broken_pipe()
    current = miner.read_current(db, job=filters["job"])
    itemsets = miner.iter_itemsets(db, run_id=current.run_id, **filters)
    print_itemsets(itemsets, form, current.min_count)
