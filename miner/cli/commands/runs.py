from typing import TYPE_CHECKING, Any

import click

from miner.cli import options
from miner.cli.output import print_data, print_table
from miner.model.quantities import duration_text
from miner.model.spec import DEFAULT_KEPT_RUNS, Spec

if TYPE_CHECKING:
    from miner.store.runs import Run

_HEADER = ("run", "status", "started (UTC)", "took", "projects", "itemsets", "rules", "settings")


@click.command("runs", epilog="Example: miner runs --top 5")
@options.results
@click.option(
    "--top", type=int, default=20, metavar="N", help="List the last N runs. The default is 20."
)
@options.output_format("table", "csv", "json")
def command(db: str, job: str | None, top: int, form: str) -> None:
    """List the runs, newest first, with their status, duration, settings and counts."""
    from miner.api.health import read_runs
    from miner.store.runs import RUN_COLUMNS

    runs = read_runs(db, job=job, top=top)
    if form == "table":
        print_table([*_HEADER, "source, or error"], map(_row, runs))
    else:
        print_data(form, RUN_COLUMNS, (run.as_dict() for run in runs))


def _row(run: Run) -> list[Any]:
    return [
        run.run_id,
        run.status,
        f"{run.started_at:%Y-%m-%d %H:%M:%S}",
        None if run.seconds is None else duration_text(run.seconds),
        run.num_projects,
        run.num_itemsets,
        run.num_rules,
        _as_typed(run.settings),
        " ".join(run.error.split()) if run.error else run.source,
    ]


def _as_typed(settings: dict[str, Any]) -> str:
    """The threshold, and each other option that is not at its default."""
    values, words = settings | settings["source"]["options"], []
    for each in Spec.options():
        value = values.get(each.key)
        usual = DEFAULT_KEPT_RUNS if each.name == "keep_runs" else each.default
        if value in (None, [], usual) or each.name in ("table", "query"):
            continue
        if each.value_type.is_flag:
            words.append(each.flag)
        elif isinstance(value, list) and not each.value_type.is_repeatable:
            words.append(f"{each.flag} {','.join(value)}")
        elif value:
            words += (f"{each.flag} {v}" for v in (value if isinstance(value, list) else [value]))
    return " ".join(words)
