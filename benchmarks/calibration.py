"""The timing model beside the published measurements, each repeated by a kernel of our own.

The times are Task Durations from the examples add_high_performance and data_copy of asc-devkit 9.1.0, and from the
histogram story of cann-samples. Add is on 8192 x 8192 halves, and a read on 12288 x 12288. In a shared read, every core
reads the same 6 or 8 MiB past L2.

The one-core Adds are modelled on a part of the rows, and scaled. The ascend950's published double buffers take 255 KiB
of UB, and ours take 246 to fit the 248 that CANN reports. The order of two close pairs was fitted: the ascend910b's
last two Adds, and the ascend950's shared reads.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ascquant.bench.roof import ADD_SIDE, reference_kernel, scalar_histogram_us
from ascquant.emulator import SOCS, Workspace

KERNELS = Path(__file__).with_name("kernels")
READ_SIDE = 12288


@dataclass(frozen=True)
class Measurement:
    soc: str
    series: str
    name: str
    measured_us: float
    fitted: bool  # a constant of the model was read from this row or fitted to it
    model: Callable[[], float]


def _add(soc: str, way: int, tile: int, blocks: int, part: int = 1) -> float:
    """Runs 1 / `part` of the rows: a core that works alone keeps a steady pace, and all would take minutes."""
    rows = ADD_SIDE // part
    x, y = (np.zeros((rows, ADD_SIDE), np.float16) for _ in range(2))
    x.flags.writeable = y.flags.writeable = False
    add = reference_kernel(KERNELS / "add.cpp", "add", soc)
    launch = add(x, y, Workspace(x.nbytes), rows, tile, way, blocks=blocks, hazards=False)
    start = launch.timing.critical_path_us["launch"]
    return start + (launch.modelled_us - start) * part


def _read(
    soc: str, shape: tuple[int, int], tile: tuple[int, int], strips: int = 1, passes: int = 1, bands: int = 0
) -> float:
    read = reference_kernel(KERNELS / "read.cpp", "read_only", soc)
    x = Workspace(2 * shape[0] * shape[1])
    return read(x, *shape, *tile, strips, passes, bands, blocks=SOCS[soc].cores, hazards=False).modelled_us


def _rows(soc: str) -> Iterator[Measurement]:
    newer = soc == "ascend950"
    cores, large = SOCS[soc].cores, 21760 if newer else 16384
    # The published double buffers take 255 KiB of the ascend950's UB, of which CANN reports 248.
    doubled = 20992 if newer else large
    add, square = partial(partial, _add, soc), (READ_SIDE, READ_SIDE)
    read, wide = partial(partial, _read, soc), (64, 1024)
    shared = partial(read, (128 * cores, 512), (128, 64))
    # The ascend910b's time, then the ascend950's.
    table: tuple[tuple[str, str, float | None, float | None, bool, Callable[[], float]], ...] = (
        ("Add", "scalar loop, 1 core", 1239689.1, 1228475.4, True, add(0, 4096, 1, part=512)),
        ("Add", "8 KiB tiles, 1 core", 6909.6, 8924.02, True, add(1, 4096, 1, part=32)),
        ("Add", "8 KiB tiles, all cores", 306.58, 310.49, True, add(1, 4096, cores)),
        ("Add", "large tiles", 268.5, 251.68, False, add(1, large, cores)),
        ("Add", "double buffers", 264.02, 247.67, True, add(2, doubled, cores)),
        ("Add", "inputs bypass L2", 187.68, 182.04, not newer, add(3, doubled, cores)),
        ("Add", "no bank conflicts", 184.52, None, True, add(4, 16256, cores)),
        ("read", "1 x 128 bytes a copy", 564.84, 884.06, True, read(square, (1, 64))),
        ("read", "64 x 128 bytes", 233.54, 208.64, True, read(square, (64, 64))),
        ("read", "64 x 2048 bytes", 215.82, 188.52, True, read(square, wide)),
        ("read", "64 x 2048 bytes, misaligned", 275.3, 192.07, True, read((READ_SIDE, READ_SIDE - 1), wide)),
        ("read", "the whole, 4 times", 828.06, 741.58, False, read(square, wide, passes=4)),
        ("read", "each quarter 4 times", 365.74, 354.95, False, read(square, wide, strips=4, passes=4)),
        ("shared read", "all cores together", 539.42, 342.29, True, shared(bands=1)),
        ("shared read", "cores in turn", 328.88, 335.64, True, shared(bands=2)),
        ("histogram", "scalar loop, 4 cores", None, 11840, True, partial(scalar_histogram_us, soc, 4)),
    )
    for series, name, on_910b, on_950, fitted, model in table:
        if measured := on_950 if newer else on_910b:
            yield Measurement(soc, series, name, measured, fitted, model)


MEASUREMENTS = tuple(row for soc in ("ascend910b", "ascend950") for row in _rows(soc))

if __name__ == "__main__":
    print("| SoC | series | case | measured, us | modelled, us | error | fitted |\n|---|---|---|--:|--:|--:|---|")
    for row in MEASUREMENTS:
        modelled = row.model()
        figures = f"{row.measured_us:.1f} | {modelled:.1f} | {modelled / row.measured_us - 1:+.1%}"
        print(f"| {row.soc} | {row.series} | {row.name} | {figures} | {'yes' if row.fitted else 'no'} |", flush=True)
