"""The option -o, which sends a command's rows to a file in the format of its ending."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from miner.cli import environment
from miner.cli.output import TO_FILE, as_data
from miner.errors import MinerError

_ENDINGS = (".xlsx", ".parquet", ".csv", ".json")
# These say where things are, or hold SQL. All other options say which rows were chosen.
_PRIVATE = (
    *("source", "tag_names", "tag_parents", "db", "where", "query"),
    *("output", "force", "form", "config", "spark_conf"),
)

force_option = click.option(
    "--force", is_flag=True, help="Let -o replace a file that miner did not export."
)


def to_file(title: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """For a command that has `db`, `job` and `form`. `title` names its sheet in a workbook."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @click.option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write all the rows to this .xlsx, .parquet, .csv or .json file.",
        )
        @force_option
        @wraps(command)
        def exporting(output: str | None, force: bool, **given: Any) -> None:
            if output is not None:
                if environment.origin("form") is ParameterSource.COMMANDLINE:
                    raise click.UsageError("The ending of -o is its format. Leave out --format.")
                given["form"] = TO_FILE
                writer = _writer(Path(output), title, given, force)
                click.get_current_context().meta[TO_FILE] = writer
            elif force:
                raise click.UsageError("--force applies only to -o.")
            command(**given)

        return exporting

    return decorate


def _writer(path: Path, title: str, given: Mapping[str, Any], force: bool) -> Callable[..., None]:
    from miner.reports import exports
    from miner.reports.destination import check_destination, replacing
    from miner.store.current import open_results

    check_destination(path, given["db"], _ENDINGS, force=force)
    results = partial(open_results, given["db"], given["job"])
    with results() as (_, current):
        pass  # only the published run is needed, to detect a later one

    def write(
        columns: Sequence[str],
        records: Iterable[Mapping[str, Any]],
        facts: Sequence[tuple[str, Any]],
    ) -> None:
        with replacing(path) as draft:
            match path.resolve().suffix.lower():
                case ".xlsx":
                    about = [*facts, *exports.about_run("Published run", current), *_chosen()]
                    exports.write_workbook(draft, title, columns, records, about)
                case ".parquet":
                    exports.write_parquet(draft, columns, records)
                case ending:
                    with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
                        file.writelines(as_data(ending[1:], columns, records))
            with results() as (_, now):
                if now.run_id != current.run_id:
                    raise MinerError(f"Run {now.run_id} was published meanwhile. Write it again.")

    return write


def _chosen() -> Iterator[tuple[str, str]]:
    context = click.get_current_context()
    for each in context.command.params:
        name = each.name or ""
        if name not in _PRIVATE and environment.origin(name) is ParameterSource.COMMANDLINE:
            value = context.params.get(name, True)
            shown = ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
            yield f"Rows chosen by {each.opts[0]}", "on" if value is True else shown
