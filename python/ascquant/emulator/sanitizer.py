"""Checked launches: the runtime's C interface for them, and their reports."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from ctypes import Structure, byref, c_char, c_char_p, c_double, c_int32, c_uint32, c_uint64, c_void_p

from .._core.errors import LaunchError
from .._runtime import target
from .._runtime.aclnn import bind
from .binary import BASIC_BLOCK, Binary, source_stacks
from .perturbation import perturbation
from .socs import Soc
from .timing import Figures, Launch, Timing
from .trace import recording


# These two mirror Outcome in emulator/runtime/checked_device.cpp, and emulator/runtime/core/settings.h.
class Report(Structure):
    _fields_ = (
        ("kind", c_char * 32),
        ("text", c_char * 1024),
        ("where", c_uint64 * 16),
        ("earlier", c_uint64 * 16),
        ("core", c_int32),
        ("blocks", c_uint32),
        ("gm_bytes", c_uint64),
        ("finished", c_uint32),
        ("figures", Figures),
    )


class Settings(Structure):
    _fields_ = (
        ("library", c_char_p),
        ("soc", c_char_p),
        ("flipped_control", c_uint64),
        ("architecture", c_uint32),
        ("cores", c_uint32),
        ("ub_bytes", c_uint32),
        ("auto_sync", c_uint32),
        ("timeout", c_double),
        ("perturbation", c_uint32),
        ("seed", c_uint32),
        ("finds_hazards", c_uint32),
        ("basic_block_count", c_uint32),
        ("basic_blocks", c_char_p),
        ("places", c_char_p),
        ("trace", c_char_p),
        ("library_begin", c_void_p),
    )


# The bits of CTRL that differ from the default when a kernel starts, as bit 48 does in a device's saturation mode.
flipped_control: ContextVar[int] = ContextVar("flipped_control", default=0)


class SanitizerError(RuntimeError):
    """A kernel broke one of the device's rules. Its arguments are unchanged.

    `kind` names the rule and `core` is the block index. `file` and `line` are where the kernel broke it. The last three
    are None for a fault that has no place, such as output that was never written.
    """

    def __init__(
        self, message: str, kind: str = "", core: int | None = None, file: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(message)
        self.kind, self.core, self.file, self.line = kind, core, file, line


def _error(report: Report, library: Binary) -> SanitizerError:
    where, earlier = source_stacks(library, [report.where, report.earlier])
    kind, core = report.kind.decode(), report.core if report.core >= 0 else None
    lines = [f"{kind}{'' if core is None else f' on core {core}'}: {report.text.decode(errors='replace')}"]
    for first, places in (("at", where), ("the earlier one is at", earlier)):
        lines += [f"  {first} {place}" for place in places[:1]] + [f"    called from {place}" for place in places[1:]]
    return SanitizerError("\n".join(lines), kind, core, *(where[0] if where else (None, None)))


@contextmanager
def checking(library: Binary, soc: Soc, auto_sync: bool, hazards: bool, timeout: float = 0) -> Iterator[Report]:
    """Sends this thread's next launch to a checked kernel library."""
    runtime = target.cpu().library
    select = bind(runtime.handle, "aqEmulatorSelect", c_int32, [c_void_p, c_void_p])
    report = Report()
    settings = Settings(
        library.name,
        soc.name.encode(),
        flipped_control.get(),
        soc.architecture,
        soc.cores,
        soc.ub_bytes,
        auto_sync,
        timeout,
        *perturbation.get(),
        hazards,
        len(library.blocks) // BASIC_BLOCK.size,
        library.blocks,
        bytes(made.places) if (made := recording.get()) else None,
        bytes(made.spans) if made and made.spans else None,
    )
    try:
        runtime.check(select(byref(settings), byref(report)), select)
        yield report
    except LaunchError:
        if report.kind:
            raise _error(report, library) from None
        raise
    finally:
        select(None, None)


def record_launch(op: str, report: Report, soc: Soc, library: Binary) -> Launch:
    launch = Launch(op, report.blocks, report.gm_bytes, Timing.of(report.figures, soc.calibrated))
    if made := recording.get():
        made.add(launch, soc, library)
    return launch
