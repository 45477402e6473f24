"""Where a call runs."""

from array import array
from contextvars import ContextVar
from ctypes import POINTER, byref, c_bool, c_char_p, c_int32, c_uint32
from dataclasses import dataclass
from functools import cache

from .aclnn import Library, bind, load_own


@dataclass(frozen=True)
class Target:
    library: Library
    soc: str


@cache
def cpu() -> Target:
    """The emulator's fast mode."""
    return Target(Library(load_own("emulator")), "ascend950")


emulated: ContextVar[Target | None] = ContextVar("emulated", default=None)


class Device:
    """Where launches go: for this base class, to the host."""

    def target(self) -> Target:
        return emulated.get() or cpu()

    def stream(self) -> int | None:
        return None

    def workspace(self, size: int) -> tuple[object, int]:
        """Its owner and its address."""
        # A device's holds garbage too. A NumPy array would take a microsecond to give its address.
        garbage = array("B", b"\xa5" * size)
        return garbage, garbage.buffer_info()[0]


HOST = Device()  # the checked emulator inside `aq.emulate`, and otherwise the CPU


def has_lost_its_workers() -> bool:
    """Whether this thread came through a fork. OpenMP's workers did not, so a parallel copy in torch would hang."""
    return bool(bind(cpu().library.handle, "aqEmulatorHasLostItsWorkers", c_bool, [])())


def describe_cpu() -> tuple[str, int]:
    """The instruction set and the number of cores that the next call on the CPU will use."""
    library = cpu().library
    describe = bind(library.handle, "aqEmulatorDescribeCpu", c_int32, [POINTER(c_char_p), POINTER(c_uint32)])
    instruction_set, cores = c_char_p(), c_uint32()
    library.check(describe(byref(instruction_set), byref(cores)), describe)
    return (instruction_set.value or b"").decode(), cores.value
