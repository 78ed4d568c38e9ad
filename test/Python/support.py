# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What several of the tests use."""

import os
import random
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import gantry
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
KERNELS = Path(__file__).with_name("Inputs") / "kernels.mlir"
ON_SIMULATOR = os.environ.get("GANTRY_DRIVER", "sim") == "sim"

needs_simulator = pytest.mark.skipif(not ON_SIMULATOR, reason="needs the simulator")
needs_compiler = pytest.mark.skipif(
    "GANTRY_TEST_PROGRAM" in os.environ, reason="needs the compiler"
)
slow = pytest.mark.skipif(
    not os.environ.get("GANTRY_TEST_FULL"), reason="slow: set GANTRY_TEST_FULL=1"
)


def floats(count, start=0):
    return np.arange(start, start + count, dtype=np.float32)


def find_llvm_tool(name):
    tool = shutil.which(name, path=os.environ.get("GANTRY_TEST_TOOLS", ""))
    return tool or pytest.skip(f"GANTRY_TEST_TOOLS names no folder with {name}")


def run(*command, timeout=120, check=True, cwd=None, **variables):
    """A variable of None is removed."""
    merged = {**os.environ, **variables}
    result = subprocess.run(
        [str(word) for word in command],
        env={name: str(value) for name, value in merged.items() if value is not None},
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
    )
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def run_python(code, *arguments, **options):
    return run(sys.executable, "-B", "-c", textwrap.dedent(code), *arguments, **options)


def simulator_path():
    maps = Path("/proc/self/maps").read_text().splitlines()
    return next(line[line.index("/") :] for line in maps if "libgantry_sim" in line)


def count_loaded_programs():
    maps = Path("/proc/self/maps").read_text().splitlines()
    return len({line.split()[4] for line in maps if "memfd:gantry-program" in line})


def mutate(data, count):
    """Yields copies of `data` that are cut short, or have a few bytes changed."""
    rng = random.Random(0)
    for _ in range(count):
        copy = bytearray(data)
        # Headers, which matter most, lie at both ends.
        places = rng.choice([range(len(data)), range(64), range(-64, 0)])
        for place in rng.sample(places, rng.randint(1, 3)):
            copy[place] ^= rng.choice([1, 0x80, rng.randrange(1, 256)])
        yield data[: rng.randrange(len(data))] if rng.random() < 0.1 else bytes(copy)


def write_constant(value):
    """A program whose kernel and function both give `value`."""
    return f"""
    gpu.module @m {{
      gpu.func @set(%x: memref<i32>) kernel {{
        %value = arith.constant {value} : i32
        memref.store %value, %x[] : memref<i32>
        gpu.return
      }}
    }}
    func.func @get() -> i32 {{
      %value = arith.constant {value} : i32
      return %value : i32
    }}
    """


def read_constant(program):
    x = np.zeros((), np.int32)
    program.kernels["set"].launch(x, grid=1, block=1)
    assert x == program.functions["get"]()
    return int(x)


class Foreign:
    """An array of another library, which offers `__dlpack__` alone."""

    def __init__(self, values):
        self.array = gantry.to_device(values)
        self.streams = []

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, *, stream=None, **options):
        self.streams.append(stream)
        return self.array.__dlpack__(stream=-1, **options)
