"""What `miner mine` and `miner run` print."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

import miner
from miner.cli import options
from miner.cli.logs import Log
from miner.cli.merge_output import format_merge_examples
from miner.cli.output import print_lines
from miner.cli.rule_output import print_itemsets, print_rules
from miner.cli.segment_output import segment_lines
from miner.cli.text import counted, visible
from miner.errors import SignalledError
from miner.log import logger
from miner.model.record import percent_text
from miner.rules.filters import RuleFilter

if TYPE_CHECKING:
    from miner import Result, Summary
    from miner.runner.preview import Preview
    from miner.store.runs import Run

_LOGGED = (
    *("run_id", "source", "engine", "num_rows", "num_projects", "num_tags", "min_count"),
    *("itemsets_by_size", "num_rules", "num_suggestions", "chosen_support", "notes", "seconds"),
)
_SIZES = ("singleton", "pair", "triple")


def _set_log_format(context: click.Context, _: click.Parameter, form: str) -> None:
    context.ensure_object(Log).is_json = form == "json"


logging_options = options.together(
    click.option("--dry-run", is_flag=True, help="Check everything, and write nothing."),
    options.quiet,
    click.option("--verbose", "-v", is_flag=True, help="Log each SQL statement with its time."),
    click.option(
        "--log-format",
        type=click.Choice(["text", "json"]),
        default="text",
        is_eager=True,  # so that a mistake in another option is reported in it
        expose_value=False,
        callback=_set_log_format,
        help="Write progress and errors in this format. The default is text.",
    ),
)


def carry_out(
    work: Callable[[], Result | Preview], log: Log, level: int, form: str, *, is_stored: bool
) -> Result | None:
    """Do a run or a dry run, and print its summary. Returns the results still to be printed."""
    with log.progress(level):
        try:
            done = work()
        except KeyboardInterrupt as error:
            raise SignalledError(str(error) or "Stopped.") from None
        if log.is_json and isinstance(done, miner.Result):  # a collector reads fields
            facts = {name: getattr(done.summary, name) for name in _LOGGED}
            logger.info("Finished", extra={"facts": facts | {"job": done.job}})
    if level > logging.INFO:
        return None
    if not isinstance(done, miner.Result):
        print_lines(_preview_lines(done))
        return None
    if form == "table":
        print_lines(_summary_lines(done.summary, is_stored))
    elif not log.is_json:  # standard output holds nothing but the data
        click.echo("\n".join(map(visible, _summary_lines(done.summary, is_stored))), err=True)
    return done


def print_results(
    result: Result, form: str, top: int | None, *, is_stored: bool, has_rules: bool, **chosen: Any
) -> None:
    """The best of what was stored, or all of what was not."""
    summary = result.summary
    if not (is_stored or has_rules):
        print_itemsets(
            miner.iter_itemsets(result.db, job=result.job, top=top), form, summary.min_count
        )
        return
    wanted = RuleFilter.of(chosen)
    stored = partial(miner.iter_rules, result.db, job=result.job, run_id=summary.run_id, top=top)
    if form == "table":
        if not summary.num_rules:
            return
        if is_stored and summary.highlights:
            print_lines(["", "Highlights, by what they add to every simpler rule:"])
            found = stored(highlights=True) if top else summary.highlights
            print_rules(found, form, ["improvement"])
            return
        none = (
            "No rule stands out from chance, so there are no highlights. The best by added value:"
        )
        print_lines(["", none if is_stored else f"Rules by {wanted.order.replace('_', ' ')}:"])
    rules = summary.best_rules if is_stored and top is None else stored(**chosen)
    print_rules(rules, form, wanted.measures())


def _summary_lines(run: Summary, is_stored: bool) -> Iterator[str]:
    yield f"Source    {run.source}"
    yield f"Read as   {run.reading}"
    read = counted(run.num_rows, "row"), counted(run.num_projects, "project")
    yield f"Read      {', '.join(read)}, {counted(run.num_tags, 'tag')}"
    for reason, number in run.skipped.items():
        yield f"Skipped   {counted(number, 'row')}: {reason}"
    if run.merged:
        examples = format_merge_examples(run.merged.values())
        yield f"Merged    spellings of {counted(len(run.merged), 'tag')}: {examples}"
    if run.chosen_support:
        yield f"Support   {percent_text(run.chosen_support)}, chosen by --min-support auto"
    yield f"Frequent  in {counted(run.min_count, 'project')} or more: {_by_size(run)}"
    yield f"Rules     {run.num_rules:,}"
    yield from segment_lines(run)
    if run.num_suggestions:
        yield f"Suggested {counted(run.num_suggestions, 'tag')}"
    fate = f"stored as run {run.run_id}" if is_stored else "nothing stored"
    yield f"Done      in {run.seconds:.1f} s, counted in {run.engine}, {fate}"
    if run.larger_may_exist:
        yield "Note      Larger itemsets may exist: --max-size all finds them."
    for note in run.notes:
        yield f"Note      {note}"


def _preview_lines(plan: Preview) -> Iterator[str]:
    size = f", about {counted(plan.estimated_rows, 'row')}" if plan.estimated_rows else ""
    yield f"Source    {plan.source}{size}"
    yield f"Read as   {plan.reading}"
    yield f"Engine    {plan.engine}"
    yield f"Store     {plan.store or 'none'}"
    yield f"Replaces  {outcome(plan.replaces) if plan.replaces else 'nothing'}"
    for note in plan.notes:
        yield f"Note      {note}"
    yield "Dry run   every check passed, and nothing was written"


def outcome(run: Run) -> str:
    """A recorded run in one line."""
    when = f"run {run.run_id} of {run.finished_at or run.started_at:%Y-%m-%d %H:%M:%S} UTC"
    if run.status != "succeeded":
        return f"{when}, {run.status}" + (f": {' '.join(run.error.split())}" if run.error else "")
    found = {"project": run.num_projects, "itemset": run.num_itemsets, "rule": run.num_rules}
    return f"{when}: {', '.join(counted(number or 0, noun) for noun, number in found.items())}"


def _by_size(run: Summary) -> str:
    parts = [
        counted(number, _SIZES[size - 1]) if size <= len(_SIZES) else f"{number:,} of size {size}"
        for size, number in enumerate(run.itemsets_by_size, 1)
    ]
    return ", ".join(parts) or "nothing"
