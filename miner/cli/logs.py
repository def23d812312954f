"""Progress and errors, on standard error."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from typing import Any

import click

from miner.cli.text import visible
from miner.log import logger
from miner.model.secrets import without_secrets


class Log:
    """How one command logs. It outlives the command, to report how that failed."""

    is_json = False

    def failure(self, message: str, exit_code: int) -> int:
        if self.is_json:
            click.echo(_json("error", message, exit_code=exit_code), err=True)
        else:
            lines = without_secrets(message).split("\n")
            click.echo("Error: " + "\n".join(map(visible, lines)), err=True)
        return exit_code

    @staticmethod
    def level(quiet: bool, verbose: bool) -> int:
        return logging.DEBUG if verbose else logging.WARNING if quiet else logging.INFO

    def progress(self, level: int) -> AbstractContextManager[None]:
        if self.is_json:
            return logging_to_stderr(level, _Json())
        if level == logging.INFO and sys.stderr.isatty():
            return _on_terminal()
        return logging_to_stderr(level)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _json(level: str, message: str, **facts: Any) -> str:
    return json.dumps(
        {"time": _now(), "level": level, "message": without_secrets(message), **facts}
    )


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"{_now()} {visible(without_secrets(record.getMessage()))}"


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _json(record.levelname.lower(), record.getMessage(), **getattr(record, "facts", {}))


def logging_to_stderr(
    level: int, formatter: logging.Formatter | None = None
) -> AbstractContextManager[None]:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(formatter or _Lines())
    return _logging(handler, level)


@contextmanager
def _logging(handler: logging.Handler, level: int) -> Iterator[None]:
    logger.addHandler(handler)
    logger.setLevel(level)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


@contextmanager
def _on_terminal() -> Iterator[None]:
    """A line for each phase, with its time. They give way to the summary."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    phase = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(finished_text="✓"), TimeElapsedColumn(), phase
    progress = Progress(*columns, console=Console(stderr=True), transient=True)

    class Phases(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            for task in progress.task_ids:
                progress.update(task, completed=1)
            progress.add_task(visible(without_secrets(record.getMessage())), total=1)

    with progress, _logging(Phases(), logging.INFO):
        yield
