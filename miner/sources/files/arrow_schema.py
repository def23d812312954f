"""The time zones of a Parquet file's columns.

Parquet stores a timestamp in UTC, and Arrow writers keep the column's zone in the `ARROW:schema`
metadata. DuckDB ignores that and pyarrow is optional, so this reads the few FlatBuffers fields
involved. Their indexes are those of Arrow's Message.fbs and Schema.fbs.
"""

import base64
import struct

_CONTINUATION_MARKER = b"\xff\xff\xff\xff"
_MESSAGE_HEADER = 2
_SCHEMA_FIELDS = 1
_FIELD_NAME = 0
_FIELD_TYPE_ID = 2
_FIELD_TYPE = 3
_TIMESTAMP_TIME_ZONE = 1
_TIMESTAMP_TYPE_ID = 10


def parse_time_zones(encoded_schema: bytes) -> dict[str, str]:
    """Return the zone of each timestamp column that has one. Raise ValueError if malformed."""
    # A 4-byte length precedes the message.
    buffer = base64.b64decode(encoded_schema).removeprefix(_CONTINUATION_MARKER)[4:]
    try:
        return _read_time_zones(buffer)
    except (struct.error, IndexError) as error:
        raise ValueError(str(error)) from None


def _read_time_zones(buffer: bytes) -> dict[str, str]:
    message = _dereference(buffer, 0)
    schema = _find_child(buffer, message, _MESSAGE_HEADER)
    fields = _find_child(buffer, schema, _SCHEMA_FIELDS)
    time_zones = {}
    for index in range(_read_integer(buffer, fields, "<I")):
        field = _dereference(buffer, fields + 4 + 4 * index)
        type_id_offset = _find_field(buffer, field, _FIELD_TYPE_ID)
        if type_id_offset is None or buffer[type_id_offset] != _TIMESTAMP_TYPE_ID:
            continue
        timestamp = _find_child(buffer, field, _FIELD_TYPE)
        if time_zone := _read_string(buffer, timestamp, _TIMESTAMP_TIME_ZONE):
            time_zones[_read_string(buffer, field, _FIELD_NAME)] = time_zone
    return time_zones


def _read_integer(buffer: bytes, offset: int, struct_format: str) -> int:
    value: int = struct.unpack_from(struct_format, buffer, offset)[0]
    return value


def _dereference(buffer: bytes, offset: int) -> int:
    return offset + _read_integer(buffer, offset, "<I")


def _find_field(buffer: bytes, table: int, index: int) -> int | None:
    """Return the offset of a table's field, or None if it is absent."""
    vtable = table - _read_integer(buffer, table, "<i")
    entry = 4 + 2 * index
    if entry >= _read_integer(buffer, vtable, "<H"):
        return None
    relative_offset = _read_integer(buffer, vtable + entry, "<H")
    return table + relative_offset if relative_offset else None


def _find_child(buffer: bytes, table: int, index: int) -> int:
    offset = _find_field(buffer, table, index)
    if offset is None:
        raise ValueError(f"required field {index} is absent")
    return _dereference(buffer, offset)


def _read_string(buffer: bytes, table: int, index: int) -> str:
    if _find_field(buffer, table, index) is None:
        return ""
    start = _find_child(buffer, table, index)
    length = _read_integer(buffer, start, "<I")
    return buffer[start + 4 : start + 4 + length].decode()
