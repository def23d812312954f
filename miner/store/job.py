"""One job's share of a database."""

from functools import cache, cached_property

import sqlalchemy as sa

from miner.backends import Database
from miner.model.job_file import is_job_name, job_name
from miner.store.schema import VERSION_TABLE, Tables

_tables = cache(Tables)


class Store:
    """What the functions of this package are handed. The unnamed job's tables have no prefix."""

    def __init__(self, database: Database, job: str | None = None) -> None:
        self.database = database
        self.job = job_name(job) if job else ""
        self.prefix = f"{self.job}_" if job else ""
        self.tables = _tables(self.prefix)
        self.name = f"The job {self.job} in {database.name}" if job else database.name

    @property
    def option(self) -> str:
        """What a command in a message needs, to mean this job."""
        return f" --job {self.job}" if self.job else ""

    @cached_property
    def lock_name(self) -> str:
        """The name of the job's run lock, which is unique among the schemas of the database."""
        schema = self.database.find_schema(sa.table(self.tables.version.name))
        return self.job if schema is None else f"{schema}.{self.job}"

    def is_readable(self) -> bool:
        """Return False if the server denies this account the job's version table."""
        return self.database.can_select(self.tables.version.name)

    def revision(self) -> str | None:
        if not self.database.has_table(self.tables.version.name):
            return None
        revision: str | None = self.database.scalar(sa.select(self.tables.version))
        return revision

    def has_models(self) -> bool:
        """Whether its revision has the tables that all jobs share."""
        return (self.revision() or "") >= "0002"


def stored_jobs(database: Database) -> list[str]:
    """The jobs whose tables this account can see, the unnamed one first."""
    with database.translating():
        names = sa.inspect(database.connection).get_table_names()
    prefixes = (name.removesuffix(VERSION_TABLE) for name in names if name.endswith(VERSION_TABLE))
    return sorted(p[:-1] for p in prefixes if not p or (p[-1] == "_" and is_job_name(p[:-1])))
