"""The one logger. Phases are logged at INFO, and statements with their times at DEBUG."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger("miner")


@contextmanager
def timed(describe: Callable[[], str]) -> Iterator[None]:
    """Log a statement and its time. Rendering SQL is slow, so it waits until it is wanted."""
    start = time.perf_counter()
    try:
        yield
    finally:
        if logger.isEnabledFor(logging.DEBUG):
            logger.debug("%.3f s  %s", time.perf_counter() - start, " ".join(describe().split()))
