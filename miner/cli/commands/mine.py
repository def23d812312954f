from functools import partial
from typing import Any

import click

import miner
from miner.cli import environment, options
from miner.cli.logs import Log
from miner.cli.rule_output import choices
from miner.cli.run_output import carry_out, logging_options, print_results
from miner.model.spec import Spec
from miner.rules.filters import BOUNDS, RuleFilter

_OF_MINING = ("min_support", "min_confidence")
_CHOICES = {"highlights", "non_redundant", "significant", "sort", "ascending", *BOUNDS} - {
    *_OF_MINING
}


@click.command(
    "mine", cls=options.InSections, epilog="Example: miner mine tags.csv --min-support 1%"
)
@options.files
@options.results_to_write
@options.source()
@options.of(Spec)
@click.option("--no-publish", is_flag=True, help="Print the results and store nothing.")
@choices(*_OF_MINING)
@click.option(
    "--top",
    type=int,
    metavar="N",
    help="Print N rules. The default is 10, or all with --no-publish.",
)
@options.output_format("table", "book", "csv", "json")
@logging_options
@click.make_pass_decorator(Log, ensure=True)
def command(
    log: Log,
    /,
    file: object,
    db: str,
    source: str | None,
    no_publish: bool,
    top: int | None,
    form: str,
    dry_run: bool,
    quiet: bool,
    verbose: bool,
    **settings: Any,
) -> None:
    """Count itemsets, generate rules and publish them.

    FILE is a file of tags, or - for standard input. Without it, a table is read.
    """
    has_rules = settings.get("rules", True)
    chosen = {name: value for name in _CHOICES if (value := settings.pop(name))}
    if chosen and not (no_publish and has_rules):
        raise click.UsageError(
            f"--{min(chosen).replace('_', '-')} chooses among the rules that --no-publish prints. "
            "For stored rules, give it to `miner rules`."
        )
    RuleFilter.of(chosen | {"top": top})  # refuses a mistake before any work
    settings |= _places(file, db, source, no_publish)
    work = partial(miner.dry_run if dry_run else miner.mine, file, **settings)
    if result := carry_out(work, log, log.level(quiet, verbose), form, is_stored=not no_publish):
        print_results(result, form, top, is_stored=not no_publish, has_rules=has_rules, **chosen)


def _places(file: object, db: str, source: str | None, no_publish: bool) -> dict[str, Any]:
    """The store and the source that the options and the environment mean together."""
    from miner.backends import url_of
    from miner.backends.urls import is_missing_file

    source = environment.source_beside(file, source)
    given = file or source
    if given is None and is_missing_file(url_of(db)):
        raise miner.InputError("There is nothing to read. Give a file, or set MINER_DB or --db.")
    if no_publish:
        return {"db": None, "source": source if given else db}
    environment.need_stated_store(given)
    return {"db": db, "source": source}
