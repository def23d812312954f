"""`miner.toml`: named jobs, whose keys are the options of `miner mine`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote

from miner.errors import InputError, OptionTypeError
from miner.model.options import Option
from miner.model.spec import DEFAULT_STORE, Spec
from miner.model.value_types import KeyValuePairs, Url

DEFAULT_JOB_FILE = "miner.toml"

# With a table's name after it, at most 63 bytes. No table's name ends another's, so two jobs
# cannot collide. The two prefixes are the databases' own.
_NAME = re.compile(r"(?!(sqlite|pg)(_|$))[a-z][a-z0-9_]{0,29}")
_OPTIONS = {each.flag.removeprefix("--"): each for each in Spec.options()}
# Each lifts a guard, which a file would do every night.
_TYPED_ONLY = ("replace", "allow-shrink")
# A job that gives one of these overrules the default for the other.
_RIVALS = (("min-support", "min-count"), ("file", "source"), ("table", "query"))
_RELATIVE_IN_URL = re.compile(
    r"^sqlite:///(?![/:]|$)|[?&](read_default_file|passfile|ssl_?(ca|cert|key|rootcert))=(?![/~%])"
)


def is_job_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def job_name(name: str) -> str:
    if not isinstance(name, str):
        raise OptionTypeError(f"--job takes text; got {name!r}.")
    if not is_job_name(name):
        raise InputError(
            f"{name!r} cannot start the names of a job's tables. Use up to 30 small letters, "
            "digits and _, starting with a letter, and not with pg_ or sqlite_."
        )
    return name


@dataclass(frozen=True)
class Job:
    spec: Spec
    data: str | list[Path] | None  # its file, or several
    source: str | None


@dataclass(frozen=True)
class JobFile:
    path: Path
    db: str | None
    jobs: Mapping[str, Job]

    @property
    def store(self) -> str:
        return self.db or _url(DEFAULT_STORE, self.path.parent)

    def job(self, name: str) -> Job:
        if name not in self.jobs:
            raise InputError(f"{self.path} has no job {name!r}. It has: {', '.join(self.jobs)}.")
        return self.jobs[name]


def read_job_file(file: str | PathLike[str]) -> JobFile:
    """Every job is checked, so that a mistake shows before any work."""
    path = Path(file).absolute()
    try:
        defaults = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check --config.") from None
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}. Text needs quotes.") from None
    _check_keys(defaults, str(path), "db", "jobs")
    db, tables = defaults.pop("db", None), defaults.pop("jobs", {})
    if not (isinstance(tables, dict) and all(isinstance(t, dict) for t in tables.values())):
        raise InputError(f"In {path}, start each job with a line such as [jobs.posts].")
    jobs = {}
    for name, own in tables.items():
        place = f"[jobs.{name}] in {path}"
        _check_keys(own, place)
        beaten = {key for pair in _RIVALS if own.keys() & pair for key in pair}
        inherited = {key: value for key, value in defaults.items() if key not in beaten}
        try:
            jobs[job_name(name)] = _job(inherited | own, path.parent)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    return JobFile(path, db and _url(db, path.parent), jobs)


def _check_keys(table: Mapping[str, Any], place: str, *more: str) -> None:
    known = [*more, "file", "source", *(key for key in _OPTIONS if key not in _TYPED_ONLY)]
    for key, value in table.items():
        if key in _TYPED_ONLY:
            raise InputError(f"{place}: {key} is no key. Give it once: miner run --{key}.")
        if key == "db" and key not in known:
            raise InputError(f"{place}: all jobs share one db. Move it above the first job.")
        if key not in known:
            (nearest,) = get_close_matches(key.lower(), known, 1, cutoff=0)
            raise InputError(f"{place}: there is no key {key!r}. The nearest is {nearest!r}.")
        try:
            _validate_value(key, value)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None


def _validate_value(key: str, value: Any) -> None:
    """Validate each key where it is written, also a default that every job overrides."""
    if option := _OPTIONS.get(key):
        if isinstance(value, dict) and not isinstance(option.value_type, KeyValuePairs):
            raise OptionTypeError(f"{key} takes no table. Give a value, or a list in [ ].")
        option.checked(value)
    elif key == "file":
        for path in value if isinstance(value, list) else [value]:
            Url().parse(path, key)
    elif key != "jobs":
        Url().parse(value, key)


def _job(keys: dict[str, Any], folder: Path) -> Job:
    file, source = keys.pop("file", None), keys.pop("source", None)
    if file and source:
        raise InputError("Give file or source, not both.")
    spec = Spec.of({_OPTIONS[k].name: _value(_OPTIONS[k], v, folder) for k, v in keys.items()})
    if isinstance(file, list):
        return Job(spec, [folder / each for each in file], None)
    is_local = file and "://" not in file
    data = str(folder / Path(file).expanduser()) if is_local else file
    return Job(spec, data, source and _url(source, folder))


def _value(option: Option, value: Any, folder: Path) -> Any:
    if option.value_type.is_flag:
        return value != option.default  # no-rules = true turns the default off
    if option.value_type.is_path(value):
        return folder / value
    return value


def _url(text: str, folder: Path) -> str:
    if ":" not in text:  # the path of a SQLite file
        return str(folder / text)
    return _RELATIVE_IN_URL.sub(lambda found: f"{found[0]}{quote(str(folder))}/", text)
