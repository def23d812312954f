"""A job as `miner_runs.settings` keeps it, and how two such records differ."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import PurePath
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

from miner.model.options import Option, Role
from miner.model.secrets import redact_sql, without_secrets
from miner.model.source_spec import SourceSpec
from miner.model.spec import DEFAULT_SUPPORT, Spec
from miner.model.sql_digest import compute_sql_digest, normalize_sql
from miner.model.tags import identity
from miner.model.value_types import SizeLimit

_OF_SOURCE = {each.name for each in SourceSpec.options()}


def read_settings(stored: str | None) -> dict[str, Any]:
    """The JSON of `miner_runs.settings`, without any secret that an earlier version kept."""
    settings: dict[str, Any] = json.loads(stored or "{}")
    if source := settings.get("source"):
        source["location"] = without_secrets(source["location"])
        for each in SourceSpec.options():
            if each.value_type.is_sensitive and each.key in source["options"]:
                source["options"][each.key] = redact_sql(source["options"][each.key])
    return settings


@dataclass(frozen=True)
class Origin:
    """Where a source is. It holds no secret."""

    kind: str  # "database", "file" or "data", which cannot be read again
    location: str  # a URL without its options, or a path
    # The URL's options that choose the server, the schema and TLS. None: not recorded.
    connection: Mapping[str, str] | None = None
    schema: str | None = None  # as those options choose it

    @property
    def place(self) -> str:
        """What tells it from another source. The host, the port and the account do not."""
        if self.kind != "database":
            return self.location
        kind, _, _, *database = self.location.split("/", 3)
        schema = f", schema {self.schema}" if self.schema else ""
        return f"the {kind[:-1]} database {unquote(''.join(database))}{schema}"

    @property
    def label(self) -> str:
        """For a page that is passed around: no host, account or folder."""
        if self.kind == "database" and ":///" not in self.location:
            return self.place
        return PurePath(self.location).name


class Difference(NamedTuple):
    name: str
    was: str | None
    now: str | None

    def __str__(self) -> str:
        return f"{self.name} was {self.was or 'not given'}, and is now {self.now or 'not given'}"


@dataclass(frozen=True)
class Record:
    origin: Origin | None  # None: the run's row has been deleted
    spec: Spec
    is_from_file: bool = False  # a job of miner.toml, which `miner run` ran
    # Of a stored record: by option key, the digest of each value that `spec` has only masked.
    digests: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_json(cls, settings: Mapping[str, Any]) -> Self:
        source = dict(settings.get("source", {}))
        values = {**settings, **source.pop("options", {})}
        known = (each for each in Spec.options() if values.get(each.key) is not None)
        spec = Spec(
            **{each.name: each.value_type.coerce_stored(values[each.key]) for each in known}
        )
        origin = Origin(**source) if source else None
        return cls(origin, spec, "from_job_file" in settings, settings.get("sql_digests", {}))

    def as_json(self) -> dict[str, Any]:
        assert self.origin
        values = {each: _plain(each, value) for each, value in self._values()}
        source = {name: value for name, value in vars(self.origin).items() if value is not None}
        source["options"] = {
            option.key: value
            for option, value in values.items()
            if option.name in _OF_SOURCE and value and value != option.default
        }
        owner = {"from_job_file": True} if self.is_from_file else {}
        digests = {o.key: digest for o in values if (digest := self._get_digest(o))}
        return (
            {"source": source}
            | owner
            | ({"sql_digests": digests} if digests else {})
            | {o.key: v for o, v in values.items() if o.name not in _OF_SOURCE}
        )

    def stated(self, *roles: Role, with_sql: bool = True) -> dict[str, str]:
        """From flag to value, for people, without the options that are unset."""
        return {
            each.flag: _shown(each, value)
            if with_sql or not each.value_type.is_sensitive
            else "given"
            for each, value in self._set(roles)
        }

    def differences(self, earlier: Record, *roles: Role, with_sql: bool = True) -> list[Difference]:
        if not (self.origin and earlier.origin):
            return []
        origin = self.origin
        if earlier.origin.connection is None:  # its schema is not known
            origin = replace(origin, schema=None)
        if Role.ROWS in roles and origin.place != earlier.origin.place:
            # Another source's options are beside the point.
            others = self.differences(earlier, *set(roles) - {Role.ROWS}, with_sql=with_sql)
            one, other = (
                each.place if with_sql else each.label for each in (earlier.origin, origin)
            )
            return [Difference("the source", one, "another" if one == other else other), *others]
        both = earlier._in_full(), self._in_full()
        old, new = (dict(each._meanings(roles)) for each in both)
        was, now = (each.stated(*roles, with_sql=with_sql) for each in both)
        changed_flags = {flag for flag in old | new if old.get(flag) != new.get(flag)}
        for option in self.spec.options():
            if option.value_type.is_sensitive and option.flag in old and option.flag in new:
                changed_flags.discard(option.flag)
                if not self._has_same_sql(earlier, option):
                    changed_flags.add(option.flag)
        return [
            Difference(flag, was.get(flag), "another" if same else now.get(flag))
            for flag in old | new
            if flag in changed_flags
            for same in [was.get(flag) == now.get(flag)]
        ]

    def _get_digest(self, option: Option) -> str | None:
        """Return None for a value with nothing to mask, or one stored without a digest."""
        value = getattr(self.spec, option.name)
        if option.key in self.digests or not (option.value_type.is_sensitive and value):
            return self.digests.get(option.key)
        return None if redact_sql(value) == value else compute_sql_digest(value)

    def _has_same_sql(self, earlier: Record, option: Option) -> bool:
        earlier_digest = earlier._get_digest(option)
        if earlier_digest and (digest := self._get_digest(option)):
            return digest == earlier_digest
        sql = getattr(self.spec, option.name)
        earlier_sql = redact_sql(getattr(earlier.spec, option.name))
        # Version 0.2.0 stored no digest, and masked only what `without_secrets` does.
        candidates = (redact_sql(sql), redact_sql(without_secrets(sql)))
        return normalize_sql(earlier_sql) in map(normalize_sql, candidates)

    def _in_full(self) -> Record:
        is_table = self.origin and self.origin.kind == "database"
        return replace(self, spec=self.spec.in_database()) if is_table else self

    def _values(self) -> Iterator[tuple[Option, Any]]:
        spec = self.spec
        if not (spec.min_support or spec.min_count):
            spec = replace(spec, min_support=DEFAULT_SUPPORT)
        if not spec.rules:
            spec = replace(spec, if_tags=(), then_tags=())
        recorded = (each for each in spec.options() if each.role is not Role.MANNER)
        return ((each, getattr(spec, each.name)) for each in recorded)

    def _set(self, roles: tuple[Role, ...]) -> Iterator[tuple[Option, Any]]:
        for each, value in self._values():
            is_set = value != each.default if each.value_type.is_flag else _plain(each, value)
            is_source_default = each.name in _OF_SOURCE and value == each.default
            if is_set and not is_source_default and each.role in roles:
                yield each, value

    def _meanings(self, roles: tuple[Role, ...]) -> Iterator[tuple[str, Any]]:
        """The order and the spelling of tags are no difference."""
        for each, value in self._set(roles):
            if each.role is Role.FILTER:
                yield each.flag, {identity(tag, self.spec.case_sensitive) for tag in value}
            else:
                yield each.flag, each.value_type.get_comparison_key(_plain(each, value))


def _plain(option: Option, value: Any) -> Any:
    if isinstance(value, Fraction):
        return float(value)
    if option.value_type.is_sensitive and value:
        return redact_sql(value)
    return "all" if value is None and isinstance(option.value_type, SizeLimit) else value


def percent_text(share: Fraction | float) -> str:
    return f"{float(share) * 100:.10f}".rstrip("0").rstrip(".") + "%"


def _shown(option: Option, value: Any) -> str:
    if isinstance(value, Fraction):
        return percent_text(value)
    if isinstance(value, tuple):
        return ", ".join(map(repr, value))
    if option.value_type.is_flag:
        return "on"
    plain = _plain(option, value)
    return repr(plain) if option.name in _OF_SOURCE else str(plain)
