# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The file of a saved program: a shared library, and a checksum after it.

The dynamic loader ignores the checksum, but would crash on what it guards against.
Libraries from the `gantry` command, or rewritten by `strip`, have none.
"""

import binascii
import json
import struct
from typing import Any

_DESCRIPTION_SECTION = b".gantry.description\0"
_SHARED_OBJECT = 3
_HEADER = struct.Struct("<5s11xH22xQ12xHH")
_SECTION = struct.Struct("<I20xQQ24x")
_SEAL = struct.Struct("<I8s")
_SEAL_MARK = b"GNTRYCRC"


def seal(library: bytes) -> bytes:
    return library + _SEAL.pack(binascii.crc32(library), _SEAL_MARK)


def read_file(data: bytes) -> tuple[bytes, dict[str, Any]]:
    """The library and its description. Damage raises a built-in exception."""
    magic, kind, table, count, names = _HEADER.unpack_from(data)
    if magic != b"\x7fELF\2" or kind != _SHARED_OBJECT:
        raise ValueError("not a shared library")
    # The section table ends the library, so a damaged seal is found too.
    end = table + count * _SECTION.size
    library = data
    if data.endswith(_SEAL_MARK) or 0 < len(data) - end <= _SEAL.size:
        library = data[: -_SEAL.size]
        if seal(library) != data:
            raise ValueError("wrong checksum")
    if end > len(library):
        raise ValueError("cut short")

    sections = list(_SECTION.iter_unpack(library[table:end]))
    for name, offset, size in sections:
        if library.startswith(_DESCRIPTION_SECTION, sections[names][1] + name):
            return library, json.loads(library[offset : offset + size].split(b"\0")[0])
    raise ValueError("no description")
