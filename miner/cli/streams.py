"""Standard output and standard error that outlive their readers.

After `miner run --all | head -1` the remaining jobs must run, and the exit code must be theirs.
"""

import io
import os
import sys
from collections.abc import Buffer
from typing import TextIO


class _OutputFile(io.FileIO):
    """A file descriptor that discards all data after its first write error."""

    is_broken = False

    def write(self, data: Buffer, /) -> int:
        if not self.is_broken:
            try:
                return super().write(data)
            except BrokenPipeError:
                self.is_broken = True
            except OSError:
                # Raise only once: a second error, in the flush at exit, would set exit code 120.
                self.is_broken = True
                raise
        return memoryview(data).nbytes


def wrap_standard_streams() -> None:
    """Make every write to sys.stdout and sys.stderr ignore EPIPE, including those of libraries."""
    sys.stdout = _wrap_stream(sys.stdout)
    sys.stderr = _wrap_stream(sys.stderr)


def is_stdout_broken() -> bool:
    raw_file = getattr(sys.stdout.buffer, "raw", None)
    return isinstance(raw_file, _OutputFile) and raw_file.is_broken


def _wrap_stream(stream: TextIO | None) -> TextIO:
    if stream is None:  # the process was started with the descriptor closed
        return io.TextIOWrapper(io.BufferedWriter(_OutputFile(os.devnull, "w")), encoding="utf-8")
    if stream.isatty():
        return stream
    buffer = io.BufferedWriter(_OutputFile(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=True)
