"""Tell which source the user means."""

import os
import re

import sqlalchemy as sa

from miner.backends import Target
from miner.backends.urls import not_taken
from miner.errors import InputError
from miner.model.source_spec import SourceSpec
from miner.sources.base import Source
from miner.sources.file import FILE_URL, FileSource
from miner.sources.table import TableSource

# It may hold a password: a scheme before a slash or before another scheme, or user:password@host.
_LIKE_A_URL = re.compile(
    r"\s*([\w+.-]{2,}(:[\w+.-]+)*:/|jdbc:)|.*:.*@|.*\b(password|pwd)=", re.I | re.S
)


def source_for(
    data: object, source: Target | None, db: Target | None, options: SourceSpec
) -> Source:
    """The data given, or else the database `source`, or else the store's own database."""
    if data is not None and source is not None:
        raise InputError("Give a file or --source, not both.")
    if data is None:
        if (target := db if source is None else source) is None:
            raise InputError("There is nothing to read. Give a file, --source or --db.")
        return TableSource(target, options)
    if isinstance(data, sa.Engine | sa.URL) or (isinstance(data, str) and is_url(data)):
        return TableSource(data, options)
    if (
        isinstance(data, str)
        and _LIKE_A_URL.match(data)
        and not (FILE_URL.match(data) or os.path.lexists(data))
    ):
        raise not_taken()
    return FileSource(data, options)


def is_url(text: str) -> bool:
    """Of a database, and not of a file on a cluster's file system."""
    return re.match(r"[\w+]+://", text) is not None and not FILE_URL.match(text)
