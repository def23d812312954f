import logging
from contextlib import nullcontext
from typing import Any

import click

from miner.cli import options
from miner.cli.export import to_file
from miner.cli.logs import logging_to_stderr
from miner.cli.output import print_data, print_lines, print_table
from miner.log import logger
from miner.model.source_spec import SourceSpec
from miner.model.spec import EngineSpec


@click.command("related", cls=options.InSections, epilog="Example: miner related Linux")
@click.argument("tag")
@click.option(
    "--top",
    type=int,
    metavar="N",
    help="Show N tags of each kind. The default is as many as the run stored, or else 5.",
)
@options.results
@options.source("Count in this source. The default is the last run's.", "URL|FILE")
@options.of(SourceSpec, EngineSpec)
@options.output_format("table", "csv", "json")
@to_file("Related tags")
def command(tag: str, form: str, **given: Any) -> None:
    """Show the tags that go together with TAG, or are broader, narrower or alike.

    They come from the store after `miner mine --related N`. Otherwise the source is read.
    """
    from miner.api.related import RELATED_COLUMNS, related

    if given["source"] == "":
        raise click.UsageError("--source is empty. Give a value or leave it out.")
    given = {name: value for name, value in given.items() if value is not None}
    with nullcontext() if logger.level else logging_to_stderr(logging.WARNING):
        found = related(tag, **given)
    if form != "table":
        print_data(form, RELATED_COLUMNS, (each.as_dict() for each in found))
    elif found:
        rows = (
            [each.kind, each.score, each.num_projs, each.other_projs, each.other] for each in found
        )
        print_table(["kind", "score", "both", "projects", "tag"], rows)
    else:
        print_lines(["No frequent tag is related to it."])
