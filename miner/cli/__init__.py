"""The command line: arguments, terminal output and exit codes. Each command calls the API."""

import gc
import os
import pkgutil
import shlex
import signal
import sys
from collections import Counter
from importlib import import_module
from typing import NoReturn

import click

from miner.cli import commands
from miner.cli.logs import Log
from miner.cli.streams import wrap_standard_streams
from miner.errors import MinerError, UnclearError
from miner.model.secrets import redact_sql


class _Commands(click.Group):
    """Each module in `commands` is the command of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name), rest)
        return name, command, rest


def _refuse_repeats(context: click.Context, arguments: list[str]) -> None:
    """Click would keep the last of two values, and say nothing."""
    if isinstance(group := context.command, click.Group):
        if arguments and (inner := group.get_command(context, arguments[0])):
            _refuse_repeats(click.Context(inner, context, arguments[0]), arguments[1:])
        return
    context.resilient_parsing = True  # any other mistake is found by the real parsing
    *_, given = context.command.make_parser(context).parse_args(list(arguments))
    for option, times in Counter(given).items():
        if (
            times > 1
            and isinstance(option, click.Option)
            and not (option.multiple or option.is_flag)
        ):
            raise click.UsageError(f"{option.opts[0]} takes one value. Give it once.", context)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="miner", prog_name="miner")
def cli() -> None:
    """Find which tags go together, inside the database that holds them.

    Start with: miner mine tags.csv
    """


def run(arguments: list[str] | None = None) -> int:
    """Run one command and return its exit code."""
    log = Log()
    try:
        return int(cli.main(arguments, prog_name="miner", standalone_mode=False, obj=log) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
        return error.exit_code
    except click.UsageError as error:
        where = error.ctx.command_path if error.ctx else "miner"
        return log.failure(f"{error.format_message()} See `{where} --help`.", error.exit_code)
    except (KeyboardInterrupt, RuntimeError) as error:
        # Click and DuckDB each wrap an interruption in a RuntimeError.
        if not any(isinstance(each, KeyboardInterrupt) for each in (error, error.__cause__)):
            raise
        return log.failure("Stopped.", 1)
    except UnclearError as error:
        typed = sys.argv[1:] if arguments is None else arguments
        command_line = shlex.join(["miner", *map(redact_sql, typed)])
        return log.failure(error.advising(command_line), error.exit_code)
    except MinerError as error:
        return log.failure(str(error), error.exit_code)
    except OSError as error:
        return log.failure(f"{error}. Check the path, its permissions and the free disk space.", 1)


def main() -> NoReturn:
    # A command makes millions of tuples and no cycles worth collecting.
    gc.set_threshold(10**8)
    # NumPy would start a thread for each core, which costs more than most commands gain.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Every command cancels its statement and cleans up, as it does for Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    wrap_standard_streams()
    code = run()
    gc.freeze()  # nor is there anything to gain from a last collection
    sys.exit(code)
