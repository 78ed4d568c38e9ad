# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Devices, streams and events."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

from gantry import _native
from gantry._handle import Handle
from gantry._interop import CURRENT_DEVICE, find_stream

_CAPABILITIES = ("clusters", "cooperative", "cooperative_clusters", "cache_preference")


class Device(NamedTuple):
    """A GPU, real or simulated."""

    #: "hip", "cuda" or "sim".
    driver: str
    name: str
    #: For instance "gfx942:sramecc+:xnack-" or "sm_90".
    target: str
    #: Its number under its driver.
    number: int
    compute_units: int
    wave_size: int
    max_shared_bytes: int
    #: The most blocks in a hardware cluster; 1 without them.
    max_cluster_blocks: int
    #: Each capability that it lacks, with the reason.
    missing: dict[str, str]


def _read_device(fields: "_native._DeviceFields") -> Device:
    reasons = zip(_CAPABILITIES, fields[-1], strict=True)
    return Device(*fields[:-1], {name: why for name, why in reasons if why})


def devices() -> list[Device]:
    """The devices of the driver in use, or before one is chosen, of all."""
    answers = map(_native.survey_device, itertools.count())
    return [_read_device(f) for f in itertools.takewhile(bool, answers) if f]


def current_device() -> Device:
    """This thread's device, which is also that of PyTorch and CuPy."""
    return _read_device(_native.describe_device(CURRENT_DEVICE))


def set_device(number: int) -> None:
    """Changes this thread's device."""
    _native.set_device(resolve_device(number))


def use_simulator(chips: str | Sequence[str] | None = None) -> None:
    """Makes this process run on simulated AMD GPUs, one for each of `chips`.

    The default is GANTRY_SIM_CHIP, else gfx1250. It is an error if another driver
    or chip is in use already.
    """
    if chips is not None and not isinstance(chips, str):
        chips = ",".join(chips)
    _native.select_simulator(chips)


def synchronize() -> None:
    """Waits for all of Gantry's work, and raises the failures of its kernels."""
    _native.synchronize()


def resolve_device(device: int | None) -> int:
    if device is None:
        return current_device().number
    # The runtime would take -1 for whichever device is current at each later call.
    if not 0 <= device < 2**31:
        raise ValueError(f"no device can have the number {device}")
    return device


class Stream:
    """A queue of work. It is not ordered with the default stream."""

    def __init__(self, device: int | None = None) -> None:
        self.device = number = resolve_device(device)
        handle = _native.create_stream(number)
        self._owner = Handle(handle, _native.destroy_stream, number)

    @property
    def handle(self) -> int:
        """The vendor's handle."""
        return self._owner.value

    def synchronize(self) -> None:
        """Waits for the stream, and raises the failures of its kernels."""
        _native.wait_for_stream(self.device, self.handle)

    def is_done(self) -> bool:
        return _native.poll_stream(self.device, self.handle)

    def wait_for(self, event: "Event") -> None:
        """Makes later work on the stream follow `event`."""
        _native.follow_event(self.device, self.handle, event._owner.value)

    def _gantry_stream(self) -> tuple[int, int]:
        return self.handle, self.device


class Event:
    """A point in a stream, and the time at which the device reaches it."""

    def __init__(self, device: int | None = None) -> None:
        self.device = number = resolve_device(device)
        handle = _native.create_event(number)
        self._owner = Handle(handle, _native.destroy_event, number)

    def record(self, stream: object = None) -> Self:
        """Puts the event at the end of `stream`, or of the default stream."""
        handle = 0 if stream is None else find_stream(stream)[0]
        _native.record_event(self.device, self._owner.value, handle)
        return self

    def synchronize(self) -> None:
        """Waits for the event, and raises the failures of kernels ahead of it."""
        _native.wait_for_event(self.device, self._owner.value)

    def is_done(self) -> bool:
        return _native.poll_event(self.device, self._owner.value)

    def milliseconds_since(self, start: "Event") -> float:
        """Waits for both events, and gives the time between them."""
        start.synchronize()
        self.synchronize()
        return _native.elapsed(self.device, start._owner.value, self._owner.value)
