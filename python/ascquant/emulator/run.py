"""Our operators on the checked emulator."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from .._core.registry import Operator, library_folder
from .._runtime import target
from .._runtime.aclnn import Library, Ports, Request
from .binary import Binary
from .compiler import compile_library
from .perturbation import perturb as perturbed
from .sanitizer import checking, record_launch
from .socs import SOCS, Soc, find_soc
from .timing import Launch


@dataclass
class Run:
    soc: str
    cores: int
    launches: list[Launch] = field(default_factory=list)


# An operator with more dtype rows than this is compiled a part at a time, as its rows are used.
ROWS_AT_ONCE = 40


@cache
def _operator_library(name: str, soc: str, part: int) -> Binary:
    # By its text, so that SoCs with one architecture and the same rows share a library.
    rows = (library_folder() / "kernels" / soc / f"{name}_rows.cpp").read_text(encoding="utf-8")
    source = f"#define AQ_WANTS_ROW(index) (index / {ROWS_AT_ONCE} == {part})\n{rows}"
    return compile_library(source, SOCS[soc], [f"-I{library_folder() / 'op_kernel'}"])


def _part(op: Operator, soc: str, ports: Ports) -> int:
    """Which part has the row for these arguments. If none does, the launch will say so."""
    optional = [op.inputs.index(name) for name in op.optional]  # they have no say in the choice
    given = [(at, port[1]) for at, port in enumerate(ports) if isinstance(port, tuple) and at not in optional]
    fitting = (index for index, row in enumerate(op.socs[soc]) if all(row[at] is dtype for at, dtype in given))
    return next(fitting, 0) // ROWS_AT_ONCE


class CheckedLibrary(Library):
    """The CPU's aclnn interface, with each launch sent to a checked build of its kernel."""

    def __init__(self, soc: Soc, run: Run, hazards: bool) -> None:
        super().__init__(target.cpu().library.handle)
        self._soc, self._run, self._hazards = soc, run, hazards

    def submit(self, request: Request, *arguments: Any, **options: Any) -> None:
        op = request.op
        kernels = _operator_library(op.name, self._soc.name, _part(op, self._soc.name, request.ports))
        # Our kernels do not lean on the compiler's auto-sync.
        with checking(kernels, self._soc, auto_sync=False, hazards=self._hazards) as report:
            super().submit(request, *arguments, **options)
        if report.finished:
            self._run.launches.append(record_launch(op.type, report, self._soc, kernels))


@contextmanager
def emulate(
    soc: str = "ascend950", cores: int | None = None, *, perturb: str | int | None = None, hazards: bool = True
) -> Iterator[Run]:
    """Within this block, operators on host arrays run on the checked emulator, as this SoC.

    The first use of each operator compiles it. `cores` replaces the SoC's number of vector cores. `perturb` is as
    in `aq.perturb`. Without `hazards`, missing synchronisation and races are not looked for: a launch is quicker, and
    its modelled time is the same.
    """
    chosen = find_soc(soc, cores)
    run = Run(chosen.name, chosen.cores)
    with perturbed(perturb):
        token = target.emulated.set(target.Target(CheckedLibrary(chosen, run, bool(hazards)), chosen.name))
        try:
            yield run
        finally:
            target.emulated.reset(token)
