# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Compiled programs, which are shared libraries."""

import itertools
import os
from typing import Any

from gantry import _native
from gantry._errors import Error
from gantry._handle import Handle

_serials = itertools.count()


def _open(data: bytes) -> int:
    """Loads a private copy, so a program never depends on a file."""
    with os.fdopen(os.memfd_create("gantry-program"), "wb") as file:
        file.write(data)
        file.flush()
        # The loader takes an equal path for the same library, and descriptors are
        # reused. So each path spells a serial number in steps that lead nowhere.
        steps = f"{next(_serials):b}".replace("0", "/").replace("1", "./")
        return _native.open_library(f"/proc/self/fd/{steps}{file.fileno()}")


class Library:
    """A program's code. It is loaded when first needed, and until dropped."""

    def __init__(self, data: bytes, description: dict[str, Any], origin: str) -> None:
        self.data = data
        self._name = description["name"]
        self._counts = len(description["kernels"]), len(description["functions"])
        self._origin = origin
        # If threads race to load it, the first entry wins.
        self._loaded: list[tuple[Handle, tuple[int, ...], tuple[int, ...]]] = []

    def load(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The addresses of its kernels and of its functions."""
        if not self._loaded:
            try:
                handle = Handle(_open(self.data), _native.close_library)
                tables = _native.read_program(handle.value, f"{self._name}_program")
                if tuple(map(len, tables)) != self._counts:
                    raise OSError("its description is of another program")
            except OSError as error:
                raise Error(f"cannot load {self._origin}: {error}") from None
            self._loaded.append((handle, *tables))
        return self._loaded[0][1:]

    def find_kernel(self, index: int) -> int:
        return self.load()[0][index]

    def find_function(self, index: int) -> int:
        return self.load()[1][index]
