"""Add rows to `project_tags`."""

from collections.abc import Callable
from typing import Any

from miner.backends import Target
from miner.loader.load import Loaded, load_file
from miner.model.secrets import redact_errors
from miner.model.source_spec import SourceSpec
from miner.model.spec import DEFAULT_STORE
from miner.model.value_types import check_flag
from miner.sources.file import FileSource


def load(
    data: object,
    db: Target = DEFAULT_STORE,
    *,
    truncate: bool = False,
    confirm: Callable[[int], None] | None = None,
    **reading: Any,
) -> Loaded:
    """Add a file, a frame or a list of baskets, all or nothing. Repeats are ignored.

    With `truncate` the stored rows go first. `confirm` is told how many, once the data has
    been read, and raises to stop the load.
    """
    truncate = check_flag(truncate, "--truncate")
    options = SourceSpec.of(reading)
    options.refuse(("max_project_size", "tag_parents", "by"), "a load")
    with redact_errors(options.list_sql()):
        return load_file(FileSource(data, options), db, truncate, confirm)
