"""The operators of docs/scales.md against the oracle, on the checked emulator as each SoC."""

import re

import numpy as np
import pytest

import ascquant as aq
from ascquant.check.case import invoke
from ascquant.check.suite import built_in_cases
from ascquant.memory import NUMPY
from ascquant.ops import grouped_amax
from helpers import BAD_LISTS, FLOATS, assert_agrees, assert_same, f32, wide_ranging

NAMES = ["count_tokens", "grouped_amax", "scale_from_amax"]
SOCS = ["ascend950", "ascend910b", "ascend910_93"]
# The ascend910_93 runs the ascend910b's code.
each_architecture = pytest.mark.parametrize("soc", SOCS[:2])


@each_architecture
@pytest.mark.parametrize("name", NAMES)
def test_every_dtype_row(soc, name):
    large = re.compile("assumption/|/(many-tiles|tails|every-input|boundaries)$")
    with aq.emulate(soc, 3, perturb=7):
        for case in built_in_cases([name], "emulator", soc):
            if not large.search(case.name):
                inputs, options = case.build(case.generator())
                invoke(lambda *given, **named: assert_agrees(name, *given, **named), name, inputs.values(), options)


@pytest.mark.parametrize("count", [1, 3, None])
@pytest.mark.parametrize("soc", SOCS)
def test_at_each_core_count(soc, count):
    with aq.emulate(soc, count) as run:
        rows = 4001 if count else run.cores * 64 + 1
        x = wide_ranging((rows, 131 if count is None else 37), np.float16)
        assert_agrees("count_tokens", x.view(np.int16) >> 5, 896)
        assert_agrees("grouped_amax", x, [0, 1, rows // 2, rows - 9], padded=True)
        assert_agrees("scale_from_amax", x[: 401 if count else run.cores, :128], "hifloat8")
    assert [0.9 * run.cores <= launch.blocks <= run.cores for launch in run.launches] == [True] * len(NAMES)


@each_architecture
@pytest.mark.parametrize("dtype", FLOATS[1:])
def test_every_16_bit_amax_gives_its_scale(soc, dtype):
    with aq.emulate(soc, 3):
        assert_agrees("scale_from_amax", np.arange(0x8001, dtype=np.uint16).view(dtype), "int4", inverse=True)


@each_architecture
@pytest.mark.parametrize(("list_type", "entries", "ends"), BAD_LISTS)
def test_a_list_on_the_device_is_clamped(soc, list_type, entries, ends):
    x, unread = wide_ranging((900, 22), np.float16), np.zeros(4, np.int64)
    call = grouped_amax.prepare(NUMPY, x, unread, list_type, padded=True)
    unread[:] = entries
    with aq.emulate(soc):
        assert_same(call.run(), [aq.oracle.grouped_amax(x, ends, padded=True)])


def test_the_ascend310p_has_none_of_them():
    with aq.emulate("ascend310p"), pytest.raises(aq.UnsupportedError, match="ascend310p has no scale_from_amax"):
        aq.scale_from_amax(f32(1), "int8")
