"""Spark SQL: counts on a cluster, and is the only engine that needs Java."""

import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

from miner.backends.engine import Engine
from miner.backends.scratch import scratch_folder
from miner.errors import MinerError
from miner.model.spec import EngineSpec


@contextmanager
def open_spark(settings: EngineSpec) -> Iterator[Engine]:
    if not (find_spec("pyspark") and find_spec("pyarrow")):
        raise MinerError('--engine spark needs its extra. Install it: pip install ".[spark]"')
    from miner.backends.spark.engine import Spark
    from miner.backends.spark.session import open_session

    # Spark is called from a thread of its own. There pyspark cannot take over Ctrl-C, and no
    # signal can break into an exchange with the JVM.
    with (
        scratch_folder() as folder,
        ThreadPoolExecutor(1, "miner-spark") as thread,
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", module=r"pyspark\.")  # about features that are not used
        stack = ExitStack()
        try:
            opening = open_session(settings, folder)
            engine = Spark(thread.submit(stack.enter_context, opening).result(), thread, folder)
            stack.callback(engine.drop_all)
            yield engine
        finally:
            thread.submit(stack.close).result()
