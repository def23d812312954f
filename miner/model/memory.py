"""--memory-limit in bytes, for the data that Python holds outside DuckDB."""

import math
import re
from collections.abc import Callable

from miner.errors import LimitError

# What any limit sets aside for Python, its libraries and its data.
MIN_PYTHON_BYTES = 350 * 10**6
# What any limit leaves to DuckDB for reading and counting.
MIN_DUCKDB_BYTES = 450 * 10**6
_LIBRARY_BYTES = 150 * 10**6
# DuckDB can spill a source that it has read, and then needs less.
_MIN_RETAINED_DUCKDB_BYTES = 250 * 10**6
_ADVICE_STEP_MEGABYTES = 100

_SIZE = re.compile(r"\s*([\d.]+(?:e[+-]?\d+)?)\s*(?:([kmgt])(i?)[a-z]*|b[a-z]*)\s*", re.IGNORECASE)
_EXPONENTS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


def parse_memory_limit(limit: str | None) -> int | None:
    """Return `limit` in bytes, or None if it is not an absolute size. DuckDB validates it."""
    match = _SIZE.fullmatch(limit or "")
    if match is None:
        return None
    number, prefix, binary_marker = match.groups(default="")
    base = 1024 if binary_marker else 1000
    try:
        return int(float(number) * base ** _EXPONENTS[prefix.lower()])
    except ValueError, OverflowError:
        return None


class MemoryBudget:
    """Divides --memory-limit between Python's data and DuckDB.

    Args:
        limit: The value of --memory-limit. With None, every reservation succeeds.
        set_engine_limit: Called with the bytes that remain for DuckDB, if one is open.
    """

    def __init__(
        self, limit: str | None = None, set_engine_limit: Callable[[int], object] | None = None
    ) -> None:
        self.limit_bytes = parse_memory_limit(limit)
        self._set_engine_limit = set_engine_limit
        self._python_bytes = _LIBRARY_BYTES

    def reserve_bytes(self, byte_count: int, subject: str, alternative: str) -> None:
        """Take `byte_count` from DuckDB's share, before Python allocates them.

        Raises:
            LimitError: Too little would remain. It names `subject`, a limit that fits, and the
                advice `alternative`.
        """
        self._python_bytes += byte_count
        if self.limit_bytes is None or self._python_bytes <= MIN_PYTHON_BYTES:
            return
        engine_bytes = self.limit_bytes - self._python_bytes
        if engine_bytes < _MIN_RETAINED_DUCKDB_BYTES:
            megabytes = (self._python_bytes + MIN_DUCKDB_BYTES) / 10**6
            megabytes = math.ceil(megabytes / _ADVICE_STEP_MEGABYTES) * _ADVICE_STEP_MEGABYTES
            raise LimitError(
                f"--memory-limit is too low for {subject}. "
                f"Give --memory-limit {megabytes}MB, or {alternative}."
            )
        if self._set_engine_limit is not None:
            self._set_engine_limit(engine_bytes)
