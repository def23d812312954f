import logging
from contextlib import nullcontext
from typing import Any

import click
from click.core import ParameterSource

from miner.cli import environment, options
from miner.cli.export import to_file
from miner.cli.logs import logging_to_stderr
from miner.cli.output import print_data, print_lines, print_table
from miner.log import logger
from miner.model.source_spec import SourceSpec
from miner.model.spec import EngineSpec


@click.command("suggest", cls=options.InSections, epilog="Example: miner suggest Web PHP")
@click.argument("tags", nargs=-1, metavar="[TAG]…")
@click.option("--project", metavar="ID", help="Suggest tags for this project.")
@click.option("--projects", "tag", metavar="TAG", help="Suggest projects for this tag.")
@click.option("--top", type=int, metavar="N", help="Show N. The default is 5 tags, or 20 projects.")
@options.results
@options.source("Read projects from this source. The default is the last run's.", "URL|FILE")
@options.of(SourceSpec, EngineSpec)
@options.output_format("table", "csv", "json")
@to_file("Suggestions")
def command(
    tags: tuple[str, ...], project: str | None, tag: str | None, form: str, **given: Any
) -> None:
    """Suggest tags to add, or projects that deserve a tag.

    Each TAG is one that the project has.
    """
    from miner.api.suggestions import suggest, suggest_projects
    from miner.suggestions.suggestion import SUGGESTION_COLUMNS

    if bool(tags) + (project is not None) + (tag is not None) != 1:
        raise click.UsageError("Give tags, or --project ID, or --projects TAG.")
    if given["source"] == "":
        raise click.UsageError("--source is empty. Give a value or leave it out.")
    if tags and environment.origin("source") is ParameterSource.ENVIRONMENT:
        given["source"] = None
    given = {name: value for name, value in given.items() if value is not None}
    with nullcontext() if logger.level else logging_to_stderr(logging.WARNING):
        if tag is None:
            found = suggest(tags, project=project, **given)
        else:
            found = suggest_projects(tag, **given)
    if form != "table":
        print_data(form, SUGGESTION_COLUMNS, (each.as_dict() for each in found))
    elif found:
        rows = (
            [
                each.tag if tag is None else each.project_id,
                *(each.score, each.rule.confidence, each.rule.added_value, str(each.rule)),
            ]
            for each in found
        )
        print_table(["tag" if tag is None else "project", "score", "C", "AV", "because"], rows)
    else:
        print_lines(["Nothing to suggest. A lower --min-support in `miner mine` finds more rules."])
