from typing import Any

import click

from miner.cli import environment, options
from miner.cli.output import print_data, print_lines, print_table
from miner.cli.text import counted
from miner.model.source_spec import SourceSpec
from miner.model.spec import ConfidenceSpec, CountSpec, EngineSpec


@click.command(
    "evaluate", cls=options.InSections, epilog="Example: miner evaluate tags.csv --min-support 1%"
)
@options.files
@options.store
@options.source()
@options.of(SourceSpec, CountSpec, ConfidenceSpec)
@click.option(
    "--holdout",
    default="20%",
    metavar="SHARE",
    help="Test this share of the projects. The default is 20%.",
)
@click.option(
    "--seed",
    type=int,
    default=0,
    metavar="N",
    help="Choose the projects by this seed. The default is 0.",
)
@click.option(
    "--splits", type=int, default=1, metavar="N", help="Average over N seeds. The default is 1."
)
@options.of(EngineSpec)
@options.output_format("table", "csv", "json")
def command(file: object, db: str, source: str | None, form: str, **settings: Any) -> None:
    """Measure how often suggestions find a hidden tag. Nothing is stored.

    FILE is a file of tags, or - for standard input. Without it, a table is read.
    """
    from miner.api.suggestions import evaluate

    source = environment.source_beside(file, source)
    found = evaluate(file, source=db if file is None and source is None else source, **settings)
    if form != "table":
        records = [
            each.as_dict() | {"num_tested": sum(found.num_tested)} for each in found.rankings
        ]
        print_data(form, list(records[0]), records)
        return
    first, last = found.seeds[0], found.seeds[-1]
    seeds = f"seed {first}" if first == last else f"seeds {first} to {last}"
    hidden = counted(sum(found.num_tested), "hidden tag")
    print_lines(
        [
            f"Source    {found.source}: {counted(found.num_projects, 'project')}",
            f"Tested    {hidden} in {counted(len(found.seeds), 'split')}, {seeds}",
            "",
        ]
    )
    rows = (list(each.as_dict().values()) for each in found.rankings)
    print_table(["ranking", "hit at 1", "hit at 5", "MRR", "coverage"], rows)
