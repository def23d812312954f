"""GRANT statements for MySQL and MariaDB that never reduce an account's privileges.

The server applies only the most specific grant that matches a connection's host and database. A
new grant can therefore shadow an existing one, so the existing grants are read first.
"""

import ipaddress
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import sqlalchemy as sa

from miner.backends.database import Database
from miner.backends.text import quoted
from miner.errors import MinerError

_TEMPORARY_TABLES = "CREATE TEMPORARY TABLES"
_GRANT_OPTION = "GRANT OPTION"
_WILDCARDS = {"%": ".*", "_": "."}


class Account(NamedTuple):
    user: str
    host: str

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse `user` or `user@host`."""
        if "@" not in text:
            return cls(text.strip("'"), "%")
        user, _, host = text.rpartition("@")
        return cls(user.strip("'"), host.strip("'").lower())

    def __str__(self) -> str:
        return f"{quoted(self.user, '`')}@{quoted(self.host, '`')}"

    def may_inherit_from(self, grantee: Self) -> bool:
        """Return whether a grant to `grantee` may apply to this account's connections."""
        if grantee.user not in (self.user, ""):
            return False
        if grantee.host == self.host:
            return True
        if self.host == "%":
            return grantee.host == ""
        return not (_is_ip_address(self.host) and _is_ip_address(grantee.host))


@dataclass(frozen=True)
class DatabaseGrant:
    """A row of mysql.db."""

    grantee: Account
    pattern: str
    privileges: frozenset[str]


class GrantBuilder:
    """Builds the statements for one account. A line that starts with `--` is advice."""

    def __init__(self, database: Database, account: str) -> None:
        self._database = database
        self._account = Account.parse(account)
        self._database_name: str = database.scalar("SELECT DATABASE()")

    def build_table_grant(self, privileges: Sequence[str], table: sa.TableClause) -> str:
        schema = table.schema or self._database_name
        target = f"{quoted(schema, '`')}.{quoted(table.name, '`')}"
        statement = f"GRANT {', '.join(privileges)} ON {target} TO {self._account}"
        grantees = self._read_table_grantees(schema, table.name)
        if self._account not in grantees:
            for grantee in filter(self._account.may_inherit_from, grantees):
                return f"-- Omitted, because it could shadow the grant to {grantee}: {statement};"
        return statement

    def build_temporary_table_grants(self) -> list[str]:
        """Return the lines that allow temporary tables in the current database only."""
        new_grant = DatabaseGrant(self._account, self._exact_pattern, frozenset())
        try:
            matching_grants = self._read_matching_grants()
            roles = self._read_roles()
        except MinerError:
            if self._database.connection.invalidated:
                raise
            return [
                "-- This login cannot read the existing grants, which the next statement could "
                "shadow. Run it if the account has no grant on a pattern that matches this "
                "database, or run `miner grants` with a login that has SELECT ON mysql.*.",
                f"-- {_format_grant(new_grant)};",
            ]

        own_grants = [grant for grant in matching_grants if grant.grantee == self._account]
        direct_grants = [g for g in matching_grants if self._account.may_inherit_from(g.grantee)]
        role_grants = [grant for grant in matching_grants if grant.grantee in roles]
        if own_grants and all(
            _TEMPORARY_TABLES in grant.privileges for grant in direct_grants + role_grants
        ):
            return []

        is_overridden = bool(roles) and any(map(self._takes_precedence, own_grants + role_grants))
        has_exact_grant = any(grant.pattern == self._exact_pattern for grant in own_grants)
        if has_exact_grant and not is_overridden:
            return [_format_grant(new_grant)]  # This extends a row, and so shadows nothing new.

        # A role's grant on the same pattern is merged with the account's.
        shadowed_grants = direct_grants + [
            grant for grant in role_grants if grant.pattern != self._exact_pattern
        ]
        if not shadowed_grants:
            return [_format_grant(new_grant)]
        # Copying is exact only if the account itself holds every privilege that would be shadowed.
        privileges = frozenset[str]().union(*(grant.privileges for grant in shadowed_grants))
        can_copy = {grant.privileges for grant in own_grants} == {privileges}
        if can_copy and not is_overridden:
            return [
                f"-- The next grant takes precedence over that on "
                f"{quoted(own_grants[0].pattern, '`')}.*, so it repeats its privileges.",
                _format_grant(new_grant, privileges),
            ]
        return [
            f"-- A grant of {_TEMPORARY_TABLES} on this database alone would conflict with other "
            "grants. Use --engine duckdb, or add the privilege to those grants:",
            *(f"-- {_format_grant(grant)};" for grant in shadowed_grants),
        ]

    def _takes_precedence(self, grant: DatabaseGrant) -> bool:
        """Return whether MySQL prefers `grant` to the exact pattern while a role is active.

        It then tries the names with _ or %, even if escaped, in byte order.
        """
        is_literal = _WILDCARDS.keys().isdisjoint(self._exact_pattern)
        return not is_literal and grant.pattern < self._exact_pattern

    @cached_property
    def _has_wildcards(self) -> bool:
        """Under partial_revokes, every character of a database name is literal."""
        variables = self._database.fetch("SHOW GLOBAL VARIABLES LIKE 'partial_revokes'")
        return all(value != "ON" for _, value in variables)

    @cached_property
    def _exact_pattern(self) -> str:
        if not self._has_wildcards:
            return self._database_name
        return re.sub(r"[\\_%]", r"\\\g<0>", self._database_name)

    def _matches_database(self, pattern: str) -> bool:
        if not self._has_wildcards:
            return pattern == self._database_name
        tokens = re.findall(r"\\.|.", pattern, re.DOTALL)
        expression = "".join(_WILDCARDS.get(token, re.escape(token[-1])) for token in tokens)
        return re.fullmatch(expression, self._database_name, re.DOTALL) is not None

    def _read_matching_grants(self) -> list[DatabaseGrant]:
        """Return every account's database-level grants that match the current database."""
        privileges: dict[tuple[str, str], set[str]] = defaultdict(set)
        for grantee, pattern, privilege, is_grantable in self._database.fetch(
            "SELECT GRANTEE, TABLE_SCHEMA, PRIVILEGE_TYPE, IS_GRANTABLE "
            "FROM information_schema.SCHEMA_PRIVILEGES"
        ):
            privileges[grantee, pattern].add(privilege)
            if is_grantable == "YES":
                privileges[grantee, pattern].add(_GRANT_OPTION)
        grants = []
        # SCHEMA_PRIVILEGES silently omits what this login may not see; mysql.db raises an error.
        for user, host, pattern in self._database.fetch("SELECT User, Host, Db FROM mysql.db"):
            if self._matches_database(pattern):
                names = frozenset(privileges[f"'{user}'@'{host}'", pattern])
                if not names:
                    raise MinerError(f"The privileges of {user}@{host} on {pattern} are hidden.")
                grants.append(DatabaseGrant(Account(user, host), pattern, names))
        return grants

    def _read_roles(self) -> set[Account]:
        """Return the roles whose grants are merged with the account's, including nested roles."""
        if self._database.dialect == "mariadb":  # MariaDB evaluates a role's grants separately.
            return set()
        if (self._database.connection.dialect.server_version_info or ()) < (8,):
            return set()
        mandatory_roles = self._database.scalar("SELECT @@mandatory_roles").replace("`", "")
        roles = {Account.parse(role.strip()) for role in mandatory_roles.split(",") if role}
        edges = self._database.fetch(
            "SELECT FROM_USER, FROM_HOST, TO_USER, TO_HOST FROM mysql.role_edges"
        )
        pending = [self._account, *roles]
        while pending:
            grantee = pending.pop()
            new_roles = {Account(*edge[:2]) for edge in edges if edge[2:] == grantee} - roles
            roles |= new_roles
            pending += new_roles
        return roles

    def _read_table_grantees(self, schema: str, table_name: str) -> list[Account]:
        query = sa.text(
            "SELECT GRANTEE FROM information_schema.TABLE_PRIVILEGES "
            "WHERE TABLE_SCHEMA = :schema AND TABLE_NAME = :name UNION "
            "SELECT GRANTEE FROM information_schema.COLUMN_PRIVILEGES "
            "WHERE TABLE_SCHEMA = :schema AND TABLE_NAME = :name"
        )
        rows = self._database.fetch(query.bindparams(schema=str(schema), name=str(table_name)))
        return [Account.parse(grantee) for (grantee,) in rows]


def _format_grant(grant: DatabaseGrant, copied_privileges: frozenset[str] = frozenset()) -> str:
    """Return the statement that adds temporary tables and `copied_privileges` to `grant`."""
    privileges = ", ".join(sorted(copied_privileges - {_GRANT_OPTION} | {_TEMPORARY_TABLES}))
    statement = f"GRANT {privileges} ON {quoted(grant.pattern, '`')}.* TO {grant.grantee}"
    if _GRANT_OPTION in copied_privileges:
        return f"{statement} WITH GRANT OPTION"
    return statement


def _is_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
