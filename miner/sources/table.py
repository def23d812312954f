"""A table, view or query in a database as a source."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from miner.backends import Database, Engine, Target, connect, url_of
from miner.backends.registry import text_for
from miner.backends.urls import recorded_options, schema_of, shown
from miner.errors import InputError
from miner.model.record import Origin
from miner.model.secrets import redact_sql
from miner.model.source_spec import LOOKUP_OPTIONS, SourceSpec
from miner.sources.base import Source, SourceRows
from miner.sources.plan import Plan, plan_rows
from miner.sources.relation import Relation, name_of
from miner.sources.roles.columns import Roles, find_column, names_ids
from miner.sources.roles.unpivot import plan_cells, with_column_tags
from miner.sources.row_stream import RowStream
from miner.sources.segments import taken_apart

if TYPE_CHECKING:
    from miner.backends.duckdb.engine import DuckDB
    from miner.backends.spark.engine import Spark


class TableSource(Source):
    kind = "database"
    _ahead: tuple[RowStream, Roles] | None = None

    def __init__(self, target: Target, options: SourceSpec) -> None:
        options.refuse(("names", "delimiter", "sheet", "fill_down"), "a database")
        if not any(map(options.get_lookup_file, LOOKUP_OPTIONS)):
            options.refuse(("encoding",), "a database")
        if options.query:
            options.refuse(("table",), "--query")
        self.target = target
        self.options = options
        self.location = shown(url_of(target))
        self.name = f"{name_of(options)} in {self.location}"

    @property
    def origin(self) -> Origin:
        url = url_of(self.target)
        return Origin(self.kind, self.location, recorded_options(url), schema_of(url))

    @contextmanager
    def open(self) -> Iterator[None]:
        with connect(self.target) as self.database:
            self.database.set_row_security(self.options.enable_row_security)
            try:
                yield
            finally:
                if self._ahead:
                    self._ahead[0].close()
                    self._ahead = None

    def read_ahead(self) -> None:
        assert self.database is not None
        plan, roles = self._planned(self.database)
        self._ahead = RowStream(plan, self.database), roles

    def rows(self, engine: Engine) -> SourceRows:
        assert self.database is not None
        ahead = self._ahead
        plan, roles = (ahead[0].plan, ahead[1]) if ahead else self._planned(self.database)
        if self.options.has_columns_as_tags:
            return self._wide(plan, roles, self.database, engine)
        rows = self._read(plan, self.database, engine)
        if separator := self.options.tag_separator:
            rows = replace(rows, query=engine.split(rows.query.subquery(), separator))
        return taken_apart(engine, rows, plan.has_integer_ids) if self.options.by else rows

    def _wide(self, plan: Plan, roles: Roles, database: Database, engine: Engine) -> SourceRows:
        if engine.name == "Spark":
            from miner.sources.spark.driver import through_driver  # needs an optional extra

            return through_driver(cast("Spark", engine), partial(self._wide, plan, roles, database))
        text = text_for("duckdb") if engine.name == "DuckDB" else database.text
        rows = self._read(plan, database, engine)
        rows = taken_apart(engine, rows, False) if self.options.by else rows
        return with_column_tags(engine, text, rows, roles, self.options, self.name)

    def _read(self, plan: Plan, database: Database, engine: Engine) -> SourceRows:
        """The rows on their server, or a copy of them in an engine outside it."""
        if engine.name == "DuckDB":
            stream = self._ahead[0] if self._ahead else RowStream(plan, database)
            return stream.load_into(cast("DuckDB", engine))
        if engine.name != "Spark":
            query = plan.query if plan.counted is None else plan.counted
            return SourceRows(
                query, plan.description, is_live=True, notes=plan.notes, sample=plan.sample
            )
        from miner.sources.spark.jdbc import read_table  # needs an optional extra

        return read_table(
            engine,
            self.target,
            database,
            plan,
            lambda duck: RowStream(plan, database).load_into(duck),
        )

    def plan(self, database: Database) -> Plan:
        return self._planned(database)[0]

    def find_tag_columns(self) -> tuple[Relation, Sequence[int]]:
        """Return the open source's relation, and the indexes of its tag columns."""
        assert self.database is not None
        relation = Relation(self.database, self.options)
        return relation, self._roles(relation).tags

    def _planned(self, database: Database) -> tuple[Plan, Roles]:
        options, relation = self.options, Relation(database, self.options)
        roles = self._roles(relation)
        projects = f"projects from {roles.called(roles.projects)}" * bool(roles.projects)
        description = f"{projects or 'a project a row'}, tags from {roles.called(roles.tags)}"
        if options.has_columns_as_tags:
            description += f" as a {options.layout}"
        if options.tag_separator:
            description += f" split at {options.tag_separator!r}"
        if options.tag_names:
            description += f" named by {redact_sql(options.tag_names)}"
        if options.where:
            description += f", where {redact_sql(options.where)}"
        if options.by:
            keys = relation.key_range(roles.projects[0]) if len(roles.projects) == 1 else None
            plan = plan_cells(
                relation, roles, options, description + roles.segmented_by(options.period)
            )
            return replace(plan, has_integer_ids=keys is not None and keys.fits_word), roles
        if len(roles.projects) != 1 or len(roles.tags) != 1 or options.has_columns_as_tags:
            return plan_cells(relation, roles, options, description), roles
        [project], [tag] = roles.projects, roles.tags
        return plan_rows(relation, project, tag, description, options), roles

    def _roles(self, relation: Relation) -> Roles:
        """Only names are looked at, since the rows are read just once."""
        options, names = self.options, relation.names
        roles = Roles.stated(names, options, relation.name)
        if options.layout not in (None, "long") or len(roles.tags) > 1:
            ids = [at for at in roles.free if names[at].casefold() == "project_id"]
            ids = ids or [at for at in roles.free if at == 0 and names_ids(names[at])]
            if options.layout != "table" and not roles.projects:
                roles = replace(roles, projects=ids)
            return roles.with_free_tags(relation.name)
        others = [str(at + 1) for at in range(len(names)) if at not in roles.ignored]
        if options.query and not (roles.projects and roles.tags) and len(others) != 2:
            raise InputError(
                f"--query must select a project and a tag; it has {len(names)} columns. "
                "A third may hold segments, with --by 3."
            )
        project, tag = (others * 2)[:2] if options.query else ("project_id", "tag_name")
        projects = roles.projects or [
            find_column(project, names, "--project-column", relation.name)
        ]
        tags = roles.tags or [find_column(tag, names, "--tag-column", relation.name)]
        if tags[0] in roles.segments:
            raise InputError(f"--by and --tag-column both mean {names[tags[0]]}. Change one.")
        if tags[0] in projects:
            raise InputError(
                f"--project-column and --tag-column both mean {names[tags[0]]}. Change one."
            )
        return replace(roles, projects=projects, tags=tags)
