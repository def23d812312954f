"""What distinguishes one lookup option from the others."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class LookupDefinition:
    option_name: str  # the field of SourceSpec
    key_noun: str  # plural, for messages
    value_noun: str
    value_header: str  # a regular expression for how the header of a file's values usually ends
    reversed_header: str  # a regular expression for "A,B", if A is the value and B the key
    bytes_per_row: int  # of --memory-limit, for each distinct row

    @property
    def flag(self) -> str:
        return "--" + self.option_name.replace("_", "-")

    def is_value_header(self, name: str) -> bool:
        pattern = rf"(?i)(\w*|(product|item|tag) )({self.value_header})"
        return re.fullmatch(pattern, name) is not None
