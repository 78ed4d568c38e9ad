# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Kernels of other compilers."""

import os
from collections.abc import Sequence
from pathlib import Path

from gantry import _native
from gantry._elements import read_integer
from gantry._handle import Handle
from gantry._kernel import Kernel
from gantry._signature import FIELDS, Parameter, make_parameter

# GANTRY_ATTRIBUTE_PARAMETERS.
_PARAMETERS = 10
#: Those that are not integers.
_TYPES = ("ptr", "f16", "bf16", "f32", "f64")


def _read_type(type: str | int) -> Parameter:
    if isinstance(type, int) and type > 0:
        return make_parameter({"type": f"{type} bytes", "kind": "other"}, None, type)
    if not isinstance(type, str) or not (type in _TYPES or read_integer(type)):
        raise ValueError(
            f"expected 'ptr', a type such as 'i32', or a number of bytes, not {type!r}"
        )
    kind = "pointer" if type == "ptr" else "scalar"
    return make_parameter({"type": type, "kind": kind}, "device")


class CodeObject:
    """Any compiler's AMDGPU code object, cubin or PTX, as bytes or a file."""

    def __init__(self, code: bytes | str | os.PathLike[str]) -> None:
        data = code if isinstance(code, bytes) else Path(code).read_bytes()
        self._module = Handle(_native.load_module(data), _native.unload_module)

    def kernel(self, name: str, types: Sequence[str | int]) -> Kernel:
        """Finds a kernel, on the current device.

        Each of `types` is "ptr", a scalar type of MLIR such as "i32", or the size of
        a structure, which is passed as bytes.
        """
        address = _native.find_kernel(self._module.value, name)

        def find(owner: Handle = self._module) -> int:
            return address

        kernel = Kernel(name, tuple(map(_read_type, types)), FIELDS, find)
        count = kernel._attribute(_PARAMETERS)
        if count >= 0 and count != len(types):
            raise TypeError(
                f"@{name} has {count} parameters, but {len(types)} types are given"
            )
        return kernel
