# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Launch options, queries, failures and waits."""

import contextlib
import functools
import os
import re
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import gantry
import numpy as np
import pytest
from support import (
    floats,
    needs_simulator,
    run_python,
)


def find_sizes(kernels, **options):
    sizes = np.zeros(9, np.int64)
    kernels["sizes"].launch(sizes, **options)
    return sizes.reshape(3, 3).tolist()


def test_sizes(kernels):
    found = find_sizes(kernels, grid=(4, 6, 2), block=[2, 3, 4], cluster=(2, 2))
    assert found == [[4, 6, 2], [2, 3, 4], [2, 2, 1]]
    found = find_sizes(kernels, items=np.int64(65), block=32, cluster=None)
    assert found == [[3, 1, 1], [32, 1, 1], [1, 1, 1]]
    assert find_sizes(kernels, grid=0)[0] == [0, 0, 0]


def test_automatic_sizes(kernels):
    kernel = kernels["sizes"]
    grid, block, _ = find_sizes(kernels, grid="auto", block="auto")
    assert block[0] == kernel.occupancy("preferred_block_size")
    units = gantry.current_device().compute_units
    assert grid[0] == kernel.occupancy("active_blocks", block=block[0]) * units


def test_barriers(kernels):
    x = floats(16)
    kernels["rotate_grid"].launch(x, grid=16, block=1)
    assert (x == np.roll(floats(16), -1)).all()
    x = floats(16)
    kernels["rotate_clusters"].launch(x, grid=16, block=1)
    assert (x == np.roll(floats(16).reshape(4, 4), -1, axis=1).ravel()).all()


def test_limits(kernels):
    most = kernels["sizes"].occupancy("max_cooperative_grid", block=256)
    assert find_sizes(kernels, grid=most, block=256, cooperative=True)[0][0] == most
    with pytest.raises(gantry.DeviceError, match=f"{most + 1}.*{most}") as caught:
        find_sizes(kernels, grid=most + 1, block=256, cooperative=True)
    assert caught.value.status == "limit"


@pytest.mark.parametrize("size", [-1, 1 - 2**32, 2**32 + 1, 2**63 - 1, 2**64 + 1])
@pytest.mark.parametrize(
    "option",
    ["grid", "items", "block", "cluster", "shared_memory", "shared_memory_per_thread"],
)
def test_size_is_never_truncated(kernels, option, size):
    """Cut to 32 bits, most of these would be 1."""
    options = {"block": 1} | ({} if option == "items" else {"grid": 1})
    refusal = gantry.DeviceError if size < 2**63 else ValueError
    with pytest.raises(refusal):
        find_sizes(kernels, **options | {option: size})
    if option not in ("grid", "items"):
        with contextlib.suppress(refusal):
            options = {"block": 1, option: size}
            assert kernels["sizes"].occupancy("suggested_grid", **options) == 0


@pytest.mark.parametrize("number", [-1, 2**32])
def test_bad_device_number(number):
    allocate = functools.partial(gantry.empty, 1, bool)
    for use in gantry.set_device, gantry.Stream, gantry.Event, allocate:
        with pytest.raises(ValueError, match=f"no device can have the number {number}"):
            use(number)


@needs_simulator
def test_cache_preference(saved):
    code = """
        import gantry, sys
        sizes = gantry.load(sys.argv[1]).kernels["sizes"]
        for cache in "prefer_shared", "prefer_l1", "equal", 37:
            sizes.launch(gantry.empty(9, "i8"), grid=1, block=1, cache=cache)
    """
    trace = run_python(code, saved, GANTRY_DRIVER="sim", GANTRY_TRACE=1).stderr
    asked = [re.search(r"cache\W+(\w+)", line)[1] for line in trace.splitlines()]
    assert asked == ["prefer_shared", "prefer_l1", "equal", "37"]


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({}, TypeError, "needs either 'grid' or 'items'"),
        ({"grid": 1, "items": 1}, TypeError, "needs either 'grid' or 'items'"),
        ({"grids": 1}, TypeError, "no option 'grids'"),
        ({"grid": 1.0}, TypeError, "'grid' of @sizes: expected one to three"),
        ({"grid": (1, 1, 1, 1)}, TypeError, "'grid' of @sizes: expected one to"),
        ({"grid": 2**64}, ValueError, "'grid' of @sizes"),
        ({"grid": 1, "cluster": "auto"}, TypeError, "'cluster' of @sizes"),
        ({"grid": 1, "cooperative": "no"}, TypeError, "expected True or False"),
        ({"grid": 1, "cache": "l1"}, ValueError, "'cache' of @sizes: expected 'none'"),
        ({"grid": 1, "cache": -3}, ValueError, "or a percentage, not -3"),
        ({"grid": 1, "stream": "0"}, TypeError, "'stream' of @sizes: expected a"),
    ],
)
def test_bad_option(kernels, options, kind, message):
    with pytest.raises(kind, match=message):
        find_sizes(kernels, **options)


def test_resources(program):
    kernel, device = program.kernels["add"], gantry.current_device()
    resources = kernel.resources()
    assert (resources.max_threads, resources.scratch_bytes) == (1024, 0)
    assert resources.registers > 0
    if device.driver != "cuda":
        variant = program.description["kernels"][0]["variants"][0]
        assert resources.registers == variant["vector_registers"]
    assert kernel.occupancy(block=64, shared_memory=device.max_shared_bytes) == 1
    with pytest.raises(ValueError, match="the queries are active_blocks"):
        kernel.occupancy("blocks")


@needs_simulator
def test_devices():
    first, second = gantry.devices()
    assert (first.driver, first.target, first.wave_size) == ("sim", "gfx1250", 32)
    assert "clusters" in second.missing
    assert "clusters" not in first.missing
    gantry.set_device(1)
    assert gantry.current_device() == second
    gantry.set_device(0)
    with pytest.raises(gantry.DeviceError, match="no device 2"):
        gantry.set_device(2)
    with pytest.raises(gantry.DeviceError, match="already uses"):
        gantry.use_simulator("gfx1201")


def test_bound_launch(kernels):
    one, host, device = floats(1, 1), floats(1), gantry.to_device(floats(1))
    for total in host, device:
        bound = kernels["add"].bind(total, gantry.to_device(one), total, grid=1)
        for _ in range(3):
            bound()
    assert host[0] == device.numpy()[0] == 3
    with pytest.raises(TypeError, match="takes no arguments"):
        bound(1)


def test_streams_and_events(kernels):
    first, second = gantry.Stream(), gantry.Stream()
    x, y = gantry.to_device(floats(64)), gantry.to_device(floats(64))
    start = gantry.Event().record(first)
    kernels["add"].launch(x, x, x, items=64, stream=first)
    end = gantry.Event().record(first)
    second.wait_for(end)
    kernels["add"].launch(x, y, y, items=64, stream=second.handle)
    second.synchronize()
    assert second.is_done()
    assert end.is_done()
    assert end.milliseconds_since(start) > 0
    assert (y.numpy() == 3 * floats(64)).all()


def test_kernel_error(kernels):
    x = floats(128)
    x[70] = -1
    with pytest.raises(gantry.KernelError, match="negative") as caught:
        kernels["check"].launch(x, grid=2, block=64)
    error = caught.value
    assert (error.kernel, error.location) == ("check", "user.py:12:5")
    assert (error.block, error.thread) == ((1, 0, 0), (6, 0, 0))
    assert x[1] == 1

    stream = gantry.Stream()
    for wait in stream.synchronize, gantry.synchronize:
        kernels["check"].launch(gantry.to_device(x), grid=2, block=64, stream=stream)
        with pytest.raises(gantry.KernelError, match="negative"):
            wait()


@needs_simulator
def test_fault(kernels):
    with pytest.raises(gantry.DeviceError, match="out-of-bounds"):
        kernels["check"].launch(floats(1), grid=1, block=64)


def test_launches_from_threads(kernels):
    def work(start):
        stream, x = gantry.Stream(), gantry.to_device(floats(1, start))
        for step in range(100):
            one = floats(1, 1) if step == 50 else ones
            kernels["add"].launch(x, one, x, grid=1, block=1, stream=stream)
        return x.numpy()[0]

    ones = gantry.to_device(floats(1, 1))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [100, 101, 102, 103]


WAITS = {
    "everything": "spin.launch(x, steps, grid=1, block=1); gantry.synchronize()",
    "event": "spin.launch(x, steps, grid=1); gantry.Event().record().synchronize()",
    "numpy": "spin.launch(numpy.zeros((), 'i4'), steps, grid=1, block=1)",
    "function": "program.functions['spin_and_wait'](steps)",
}


@needs_simulator
@pytest.mark.parametrize("wait", WAITS)
def test_endless_wait_yields(saved, wait):
    """Another thread sends the signal, so it must have got the GIL."""
    code = f"""
        import gantry, numpy, os, signal, sys, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        gantry.use_simulator()
        program = gantry.load(sys.argv[1])
        spin, x, steps = program.kernels["spin"], gantry.empty((), "i4"), 2**50
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        {WAITS[wait]}
    """
    result = run_python(code, saved, check=False, timeout=60)
    assert result.returncode == -signal.SIGINT
    assert result.stderr.endswith("KeyboardInterrupt\n")


def test_work_goes_on_after_an_interrupt(kernels):
    steps, x = 1000, np.zeros((), np.int32)
    while True:
        start = time.monotonic()
        kernels["spin"].launch(x, steps, grid=1, block=1)
        if time.monotonic() - start > 0.1:
            break
        steps *= 2

    x[()] = 0
    references = sys.getrefcount(x)
    threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        kernels["spin"].launch(x, 4 * steps, grid=1, block=1)
    assert sys.getrefcount(x) > references
    while sys.getrefcount(x) > references:
        gantry.synchronize()
    assert x == 4 * steps
