"""The timing model against the published measurements."""

from itertools import groupby

import numpy as np
import pytest

from ascquant.bench.roof import ADD_SIDE, reference_kernel
from calibration import KERNELS, MEASUREMENTS

pytestmark = pytest.mark.slow
MODELLED = {
    ("ascend910b", "Add"): [1203898.4, 6780.6, 299.9, 264.0, 262.7, 187.7, 187.5],
    ("ascend910b", "read"): [559.8, 232.9, 209.8, 270.5, 817.9, 380.1],
    ("ascend910b", "shared read"): [528.7, 323.9],
    ("ascend950", "Add"): [1228975.8, 8829.7, 305.4, 249.2, 246.4, 170.6],
    ("ascend950", "read"): [885.3, 209.2, 190.3, 193.7, 746.1, 357.8],
    ("ascend950", "shared read"): [341.1, 334.5],
    ("ascend950", "histogram"): [12448.0],
}
SERIES = {key: list(rows) for key, rows in groupby(MEASUREMENTS, lambda row: (row.soc, row.series))}


@pytest.mark.parametrize(("soc", "series"), SERIES)
def test_each_row_is_within_15_percent_in_its_rank_and_as_pinned(soc, series):
    measured = {row.name: row.measured_us for row in SERIES[soc, series]}
    modelled = {row.name: row.model() for row in SERIES[soc, series]}
    assert modelled == pytest.approx(measured, rel=0.15)
    assert sorted(modelled, key=modelled.get) == sorted(measured, key=measured.get)
    for row, pinned in zip(SERIES[soc, series], MODELLED[soc, series], strict=True):
        # Scalar work is counted in the host compiler's basic blocks.
        assert modelled[row.name] == pytest.approx(pinned, rel=0.1 if "scalar" in row.name else 0.01)


@pytest.mark.parametrize(("way", "tile"), [(0, 4096), (1, 4096), (2, 16384), (3, 16384), (4, 16256)])
def test_the_timed_add_adds_and_has_no_hazard(way, tile):
    x, y = np.random.default_rng(0).standard_normal((2, 11, ADD_SIDE)).astype(np.float16)
    z = np.empty_like(x)
    reference_kernel(KERNELS / "add.cpp", "add", "ascend910b")(x, y, z, len(x), tile, way, blocks=2)
    np.testing.assert_array_equal(z, x + y)


def test_the_scalar_histogram_counts():
    x = np.random.default_rng(0).integers(-8, 140, 20001).astype(np.float32)
    y = np.zeros(16, np.int32)
    reference_kernel("scalar_histogram.cpp", "scalar_histogram", "ascend950")(x, y, x.size, 16, 0.0, 128.0, blocks=2)
    np.testing.assert_array_equal(y, np.histogram(x, 16, (0, 128))[0])


def test_the_roof_copies_and_has_no_hazard():
    x = np.random.default_rng(0).integers(0, 256, 101 * 512, np.uint8)
    y = np.zeros_like(x)
    tiling = np.array([101, 101, 9, 4], np.uint64)
    reference_kernel("copy.cpp", "plain_copy", "ascend950", 64)(x, y, tiling, blocks=3)
    np.testing.assert_array_equal(y, x)
