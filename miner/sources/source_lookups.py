"""All lookups of a source."""

from dataclasses import dataclass

from miner.sources.base import Source
from miner.sources.lookup import Lookup, open_lookup
from miner.sources.names import TAG_NAMES
from miner.sources.parents import TAG_PARENTS, build_parent_graph


@dataclass(frozen=True)
class SourceLookups:
    """A field is None if its option is not set."""

    names: Lookup | None
    parents: Lookup | None

    def describe_files(self) -> str:
        """Return how the lookup files were read, as a suffix for the source's description."""
        lookups = filter(None, (self.names, self.parents))
        return "".join(f"; {lookup.description}" for lookup in lookups if lookup.description)


def load_lookups(source: Source) -> SourceLookups:
    """Read the lookups of an open source. Call it immediately before its rows are read."""
    lookups = _open_lookups(source)
    for lookup in (lookups.parents, lookups.names):
        if lookup is not None:
            lookup.load()
    return lookups


def validate_lookups(source: Source, case_sensitive: bool) -> SourceLookups:
    """Raise for an invalid lookup, as a run would. A --tag-names SELECT is only prepared."""
    lookups = _open_lookups(source)
    if lookups.names is not None and lookups.names.relation is None:
        lookups.names.read_once()
    if lookups.parents is not None:
        build_parent_graph(lookups.parents.read_once(), case_sensitive)
    return lookups


def _open_lookups(source: Source) -> SourceLookups:
    return SourceLookups(open_lookup(TAG_NAMES, source), open_lookup(TAG_PARENTS, source))
