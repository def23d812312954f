"""The value type of --time-zone."""

from typing import Any

from miner.errors import InputError
from miner.model.value_types import ValueType, parse_text


class TimeZone(ValueType):
    """A name in the IANA time zone database."""

    metavar = "ZONE"

    def parse(self, value: Any, flag: str) -> str:
        name = parse_text(value, flag)
        if name != "UTC" and name not in _load_zone_names():
            raise InputError(f"{flag} takes an IANA time zone, such as Europe/Paris; got {name!r}.")
        return name


def _load_zone_names() -> list[str]:
    """Read tzdata's list, since the system's has machine-specific names such as localtime."""
    from importlib.resources import files  # slow to import

    return files("tzdata").joinpath("zones").read_text("utf-8").split()
