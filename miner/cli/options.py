"""Options that several commands share. Their names are the API's keywords."""

import logging
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from miner.cli import environment
from miner.cli.logs import logging_to_stderr
from miner.model.default_source import DefaultSource
from miner.model.options import Option, Options
from miner.model.source_spec import FileSpec, GroupSpec, SourceSpec
from miner.model.spec import DEFAULT_STORE, CountSpec, EngineSpec, RuleSpec, StoreSpec

type Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


# The headings in --help, for a command with many options.
_SECTIONS: dict[str, type[Options]] = {
    "Reading the source": SourceSpec,
    "Reading a file": FileSpec,
    "Segments and hierarchies": GroupSpec,
    "Choosing itemsets": CountSpec,
    "Choosing rules": RuleSpec,
    "Where to count": EngineSpec,
    "Publishing": StoreSpec,
}
_PRINTING = (
    *("top", "form", "output", "highlights", "non_redundant", "significant", "sort", "ascending"),
    *("quiet", "verbose", "log_format"),
)


class InSections(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        titles = {each.name: title for title, part in _SECTIONS.items() for each in part.options()}
        titles |= dict.fromkeys(_PRINTING, "Printing")
        sections: dict[str, list[tuple[str, str]]] = {
            t: [] for t in ("Options", *_SECTIONS, "Printing")
        }
        for each in self.get_params(ctx):
            if isinstance(each, click.Option) and (record := each.get_help_record(ctx)):
                sections[titles.get(each.name or "", "Options")].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records, col_max=26)


def together(*options: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def output_format(*choices: str) -> Decorator:
    return click.option(
        "--format",
        "form",
        type=click.Choice(choices),
        default=choices[0],
        help=f"Print in this format. The default is {choices[0]}.",
    )


def _mark_default_source(
    context: click.Context, parameter: click.Parameter, value: str | None
) -> str | None:
    value = environment.not_empty(context, parameter, value)
    is_from_environment = environment.origin("source") is ParameterSource.ENVIRONMENT
    return DefaultSource(value) if value and is_from_environment else value


def source(
    text: str = "Read the tags from this database. The default is MINER_SOURCE, else the store.",
    metavar: str = "URL",
) -> Decorator:
    return click.option(
        "--source",
        envvar="MINER_SOURCE",
        callback=_mark_default_source,
        metavar=metavar,
        help=text,
    )


def _be_verbose(context: click.Context, _: click.Parameter, verbose: bool) -> None:
    if verbose:
        context.with_resource(logging_to_stderr(logging.DEBUG))


def of(*groups: type[Options], only: Collection[str] = (), but: Collection[str] = ()) -> Decorator:
    """The options that a part of the spec declares. One that is left out is not passed on."""
    declared = (each for group in groups for each in group.options())
    names = (each for each in declared if each.name in only or not (only or each.name in but))
    return together(*map(_declared, names))


def _declared(option: Option) -> Decorator:
    value_type = option.value_type

    def keep(context: click.Context, _: click.Parameter, value: Any) -> None:
        if context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
            context.params[option.name] = not option.default if value_type.is_flag else value

    settings: dict[str, Any] = {"is_flag": True}
    if not value_type.is_flag:
        settings = {"metavar": value_type.metavar, "multiple": value_type.is_repeatable}
        if value_type.choices:
            settings["type"] = click.Choice(value_type.choices)
        elif value_type.is_integer:
            settings["type"] = int
    return click.option(
        *(option.flag, option.name),
        **settings,
        help=option.help,
        expose_value=False,
        callback=keep,
    )


def _store(find: Callable[..., str], *more: Decorator) -> Decorator:
    text = "Use this store: a URL, or a .db file. The default is MINER_DB, else miner.db."
    named: dict[str, Any] = {
        "envvar": "MINER_DB",
        "default": DEFAULT_STORE,
        "metavar": "URL",
        "help": text,
    }
    return together(click.option("--db", callback=find, **named), config, *more)


def _job(text: str, *, is_passed: bool = True) -> Decorator:
    return click.option(
        "--job",
        metavar="NAME",
        is_eager=True,  # --db depends on it
        expose_value=is_passed,
        callback=environment.checked_job,
        help=text,
    )


def _one_or_several(_: click.Context, __: click.Parameter, files: tuple[str, ...]) -> object:
    return list(map(Path, files)) if len(files) > 1 else next(iter(files), None)


files = click.argument("file", nargs=-1, callback=_one_or_several, metavar="[FILE]…")
config = click.option(
    "--config",
    envvar="MINER_CONFIG",
    metavar="FILE",
    is_eager=True,
    expose_value=False,
    callback=environment.keep_config,
    help="Take jobs and their store from this file. The default is MINER_CONFIG, else miner.toml.",
)
verbose = click.option(
    "--verbose",
    "-v",
    is_flag=True,
    expose_value=False,
    callback=_be_verbose,
    help="Log each SQL statement with its time.",
)
quiet = click.option("--quiet", "-q", is_flag=True, help="Print nothing on success.")
top = click.option("--top", type=int, metavar="N", help="Show only the first N.")

_own_job = _job("Use this job's tables.")
_no_job = _job("Use the store that miner.toml names.", is_passed=False)
# For a command about one job's results, and then for one about the tables that all jobs share.
results = _store(environment.store_to_read, _own_job, verbose)
results_to_write = _store(environment.store_to_write, _own_job)
store = _store(environment.store_to_read, _no_job, verbose)
store_to_write = _store(environment.store_to_write, _no_job, verbose)
any_job = _store(environment.store_to_read, verbose)
