# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Other libraries' arrays: their streams, their lifetimes and graph capture."""

import ctypes
import weakref

import gantry
import numpy as np
import pytest
from support import (
    Foreign,
    count_loaded_programs,
    floats,
    needs_simulator,
    simulator_path,
)

pytestmark = needs_simulator

POINTER = ctypes.c_void_p
TENSOR_BYTES = 48

get_pointer = ctypes.PYFUNCTYPE(POINTER, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
make_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, POINTER, ctypes.c_char_p, POINTER)(
    ("PyCapsule_New", ctypes.pythonapi)
)


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, POINTER)
def borrow(tensor, result):
    capsule = tensor.array.__dlpack__(stream=-1)
    ctypes.memmove(result, get_pointer(capsule, b"dltensor"), TENSOR_BYTES)
    return 0


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.POINTER(POINTER))
def get_current_stream(kind, device, result):
    result[0] = Tensor.stream
    return 0


class Tensor:
    """Has the C exchange interface and a current stream, as PyTorch's does."""

    stream = 0
    table = (POINTER * 7)(1, 0, 0, 0, 0, ctypes.cast(borrow, POINTER))
    table[6] = ctypes.cast(get_current_stream, POINTER)
    name = b"dlpack_exchange_api"
    __dlpack_c_exchange_api__ = make_capsule(table, name, None)

    def __init__(self, values):
        self.array = gantry.to_device(values)


@pytest.fixture
def current(monkeypatch):
    stream = gantry.Stream()
    monkeypatch.setattr(Tensor, "stream", stream.handle)
    return stream


def call_hip(name, *arguments):
    assert getattr(ctypes.CDLL(simulator_path()), name)(*arguments) == 0


def peek(array):
    """Reads memory without waiting, so the simulator leaves other streams' work."""
    host, stream = np.empty(array.shape, array.dtype), gantry.Stream()
    addresses = POINTER(host.ctypes.data), POINTER(array.address)
    size = ctypes.c_size_t(host.nbytes)
    call_hip("hipMemcpyAsync", *addresses, size, 4, POINTER(stream.handle))
    stream.synchronize()
    return host.tolist()


@pytest.mark.parametrize("form", ["kernel", "bound", "function"])
def test_current_stream(program, kernels, form, monkeypatch):
    x, stream = Tensor(floats(2, 1)), gantry.Stream()
    call = {
        "kernel": lambda: kernels["add"].launch(x, x, x, items=2),
        "bound": kernels["add"].bind(x, x, x, items=2),
        "function": lambda: program.functions["add_on_device"](x, x, x),
    }[form]
    monkeypatch.setattr(Tensor, "stream", stream.handle)
    call()
    assert peek(x.array) == [1, 2]
    stream.synchronize()
    assert peek(x.array) == [2, 4]


def test_function_on_the_default_stream(program, kernels):
    x = Tensor(floats(2, 1))
    kernels["add"].launch(x, Tensor(floats(2, 10)), x, items=2)
    program.functions["add_on_device"](x, x, x)
    gantry.Event().record().synchronize()
    assert peek(x.array) == [22, 26]


def test_another_stream_waits_for_the_current_one(kernels, current):
    x, other = Tensor(floats(2, 1)), gantry.Stream()
    kernels["add"].launch(x, x, x, items=2)
    kernels["add"].launch(x, x, x, items=2, stream=other)
    other.synchronize()
    assert peek(x.array) == [4, 8]


def test_library_without_a_current_stream(kernels):
    x, stream = Foreign(floats(2, 1)), gantry.Stream()
    kernels["add"].launch(x, x, x, items=2)
    assert peek(x.array) == [2, 4]
    kernels["add"].launch(x, x, x, items=2, stream=stream)
    assert peek(x.array) == [2, 4]
    assert x.streams == [0] * 3 + [stream.handle] * 3
    assert (x.array.numpy() == [4, 8]).all()


def test_old_dlpack(kernels):
    class Old(Foreign):
        def __dlpack__(self, stream):
            return self.array.__dlpack__(stream=stream)

    x = Old(floats(2, 1))
    kernels["add"].launch(x, x, x, items=2)
    assert peek(x.array) == [2, 4]


def test_host_array_of_another_library(kernels):
    class Host:
        values = floats(2, 1)
        __dlpack__ = values.__dlpack__
        __dlpack_device__ = values.__dlpack_device__

    kernels["add"].launch(Host(), Host(), Host(), items=2)
    assert Host.values.tolist() == [2, 4]


def test_array_of_another_driver(kernels):
    x = Foreign(floats(2))
    x.__dlpack_device__ = lambda: (2, 0)
    message = r"argument 0 .* needs the cuda driver, but this process uses the sim"
    with pytest.raises(ValueError, match=message):
        kernels["add"].launch(x, x, x, items=2)


def test_malformed_exports(kernels):
    def launch(capsule):
        x = Foreign(floats(2))
        x.__dlpack__ = lambda **options: capsule
        kernels["add"].launch(x, x, x, items=2)

    with pytest.raises(TypeError, match="__dlpack__ gave 7, not a tensor"):
        launch(7)
    versioned = gantry.to_device(floats(2)).__dlpack__(max_version=(1, 0))
    address = get_pointer(versioned, b"dltensor_versioned")
    ctypes.c_uint32.from_address(address).value = 2
    with pytest.raises(TypeError, match="DLPack 2 is not supported"):
        launch(versioned)
    legacy = gantry.to_device(floats(2)).__dlpack__()
    POINTER.from_address(get_pointer(legacy, b"dltensor")).value = None
    with pytest.raises(ValueError, match="the array has no memory"):
        launch(legacy)


@pytest.mark.parametrize("kind", [Tensor, Foreign])
def test_arrays_live_until_the_launch_ends(kernels, current, kind):
    total, x = gantry.empty(2, np.float32), kind(floats(2, 1))
    alive = weakref.ref(x.array)
    kernels["add"].launch(x, x, total, items=2, stream=current)
    del x
    gantry.Stream().synchronize()
    assert alive()
    current.synchronize()
    assert not alive()
    assert peek(total) == [2, 4]


@pytest.mark.parametrize(("size", "launches", "most"), [(1, 400, 200), (2**22, 8, 3)])
def test_arrays_are_let_go_without_a_wait(kernels, size, launches, most):
    alive = weakref.WeakSet()
    for _ in range(launches):
        x = gantry.empty(size, np.float32)
        alive.add(x)
        kernels["add"].launch(x, x, x, grid=1, block=1)
    assert len(alive) <= most


def test_graph_capture(saved, current):
    kernels = gantry.load(saved).kernels
    x, stream = Tensor(floats(4, 1)), POINTER(current.handle)
    graph, instance = POINTER(), POINTER()
    # Enough arrays to close a batch, were they held.
    zeros = [Tensor(np.zeros(4, np.float32)) for _ in range(70)]
    call_hip("hipStreamBeginCapture", stream, 0)
    for zero in zeros:
        kernels["add"].launch(x, zero, x, items=4, block=4)
    kernels["rotate_grid"].launch(x, grid=4, block=1)
    with pytest.raises(ValueError, match="argument 1 of @add is in host memory"):
        kernels["add"].launch(x, floats(4), x, items=4)
    call_hip("hipStreamEndCapture", stream, ctypes.byref(graph))
    assert (x.array.numpy() == [1, 2, 3, 4]).all()

    loaded = count_loaded_programs()
    del kernels
    assert count_loaded_programs() == loaded
    call_hip("hipGraphInstantiateWithFlags", ctypes.byref(instance), graph, POINTER())
    for _ in range(3):
        call_hip("hipGraphLaunch", instance, stream)
    assert (x.array.numpy() == [4, 1, 2, 3]).all()
    call_hip("hipGraphExecDestroy", instance)
    call_hip("hipGraphDestroy", graph)
