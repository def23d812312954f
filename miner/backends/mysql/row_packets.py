"""Convert the row packets of MySQL's text protocol to CSV, one buffer at a time.

A packet is a 3-byte little-endian payload length, a sequence number and the payload. A row's
payload is a length-prefixed string for each column. PyMySQL parses one in about 2 µs, several
times what the server needs to send it. So short rows are converted in place with NumPy, and only
the other packets are parsed by PyMySQL.

https://dev.mysql.com/doc/dev/mysql-server/latest/page_protocol_com_query_response_text_resultset.html
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pymysql.protocol import MysqlPacket

from miner.errors import InputError

type _Bytes = NDArray[np.uint8]
type _Offsets = NDArray[np.intp]

_HEADER_BYTES = 4
_MAX_PAYLOAD_BYTES = 2**24 - 1  # a payload of this length continues in the next packet
_MAX_SHORT_PAYLOAD_BYTES = 251  # up to here, every length prefix is a single byte
_NULL_PREFIX = 0xFB  # EOF and error packets start with a higher byte

# These bytes never occur in UTF-8, so they can mark the framing between the values.
_DELETE_MARKER = b"\xfd"
_COLUMN_MARKER = b"\xfe"
_ROW_MARKER = b"\xff"
_UNQUOTED_DELIMITERS = bytes.maketrans(_COLUMN_MARKER + _ROW_MARKER, b",\n")


@dataclass(frozen=True)
class DecodedPackets:
    csv: bytes  # whole lines, in any order
    byte_count: int  # the length of the buffer's prefix that was decoded
    final_packet: MysqlPacket | None  # the EOF or error packet, if the prefix ends with it


def decode_packets(buffer: bytearray, column_count: int, quotes_values: bool) -> DecodedPackets:
    """Decode the complete packets at the start of `buffer`.

    Without `quotes_values` every column must hold integers, so that every row is short.
    """
    data = np.frombuffer(buffer.copy(), np.uint8)
    starts, ends = _find_short_row_candidates(data)
    # In a run of candidates, each ends where the next starts. If one is a row, so are the rest.
    run_ends = np.flatnonzero(ends != np.append(starts[1:], -1))
    is_row = np.zeros(len(starts), np.bool_)
    long_lines = []
    long_byte_count = 0
    final_packet = None
    offset = 0
    while final_packet is None:
        index = starts.searchsorted(offset)
        if index < len(starts) and starts[index] == offset:
            last_index = run_ends[run_ends.searchsorted(index)]
            is_row[index : last_index + 1] = True
            offset = int(ends[last_index])
            continue
        packet, end = _parse_packet(buffer, offset)
        if packet is None:
            break
        if packet.is_eof_packet() or packet.is_error_packet():
            final_packet = packet
        else:
            long_lines.append(_format_line(packet, column_count))
        data[offset:end] = ord(_DELETE_MARKER)
        long_byte_count += end - offset
        offset = end

    short_starts = starts[is_row]
    decoded = data[:offset]
    _mark_framing(decoded, short_starts, column_count)
    marker_count = long_byte_count + len(short_starts) * (_HEADER_BYTES + column_count)
    if np.count_nonzero(decoded >= ord(_DELETE_MARKER)) != marker_count:
        raise InputError(
            "A value read from the database is not UTF-8. Choose another column, or convert it "
            "to text in a view or a query."
        )
    csv = _replace_markers(decoded.tobytes(), quotes_values) + b"".join(long_lines)
    return DecodedPackets(csv, offset, final_packet)


def _find_short_row_candidates(data: _Bytes) -> tuple[_Offsets, _Offsets]:
    """Return the start and end offsets of each byte sequence that resembles a short row packet."""
    starts = np.flatnonzero((data[1:-3] | data[2:-2]) == 0)
    lengths = data[starts]
    ends = starts + lengths + _HEADER_BYTES
    is_candidate = (
        (lengths > 0)
        & (lengths <= _MAX_SHORT_PAYLOAD_BYTES)
        & (data[starts + _HEADER_BYTES] <= _NULL_PREFIX)
        & (ends <= len(data))
    )
    return starts[is_candidate], ends[is_candidate]


def _parse_packet(buffer: bytearray, offset: int) -> tuple[MysqlPacket | None, int]:
    """Return the packet at `offset` and its end offset. The packet is None if it is incomplete."""
    fragments = []
    length = _MAX_PAYLOAD_BYTES
    while length == _MAX_PAYLOAD_BYTES:
        length = int.from_bytes(buffer[offset : offset + 3], "little")
        start = offset + _HEADER_BYTES
        offset = start + length
        if offset > len(buffer):
            return None, offset
        fragments.append(buffer[start:offset])
    return MysqlPacket(b"".join(fragments), "utf8"), offset


def _format_line(packet: MysqlPacket, column_count: int) -> bytes:
    read_value: Callable[[], bytes | None] = packet.read_length_coded_string
    values = [read_value() or b"" for _ in range(column_count)]
    return b'"%b"\n' % b'","'.join(value.replace(b'"', b'""') for value in values)


def _mark_framing(data: _Bytes, starts: _Offsets, column_count: int) -> None:
    """Overwrite the headers and length prefixes of the short rows at `starts` with markers."""
    for header_offset in range(_HEADER_BYTES):
        data[header_offset:][starts] = ord(_DELETE_MARKER)
    prefixes = starts + _HEADER_BYTES
    for column_index in range(column_count):
        lengths = data[prefixes]
        lengths[lengths == _NULL_PREFIX] = 0
        data[prefixes] = ord(_COLUMN_MARKER if column_index else _ROW_MARKER)
        prefixes += lengths + 1


def _replace_markers(marked: bytes, quotes_values: bool) -> bytes:
    if _ROW_MARKER not in marked:
        return b""
    if not quotes_values:
        return marked.translate(_UNQUOTED_DELIMITERS, _DELETE_MARKER)[1:] + b"\n"
    escaped = marked.translate(None, _DELETE_MARKER)[1:].replace(b'"', b'""')
    return b'"%b"\n' % escaped.replace(_COLUMN_MARKER, b'","').replace(_ROW_MARKER, b'"\n"')
