"""Our operators on the checked emulator."""

import ml_dtypes
import numpy as np
import pytest
import torch

import ascquant as aq
from ascquant.memory import NUMPY
from ascquant.ops.grouped_quant_max import prepare
from helpers import FLOATS, FORMATS, assert_same, f32, wide_ranging


@pytest.mark.parametrize("cores", [1, 3, None])
@pytest.mark.parametrize("dtype", FLOATS)
def test_grouped_quant_max_breaks_no_rule(cores, dtype):
    x = wide_ranging((4001, 141), dtype)
    counts = np.random.default_rng(0).multinomial(3500, np.full(2500, 1 / 2500)).astype(np.int32)
    for (dst_type, mode), entries in zip(FORMATS, ([4001], [0, 1, 3000, 0, 7], counts, [0]), strict=True):
        arguments = x, wide_ranging(len(entries), np.float32), entries
        options = {"dst_type": dst_type, "round_mode": mode, "group_list_type": "counts", "padded": True}
        with aq.emulate("ascend950", cores) as run:
            assert_same(aq.grouped_quant_max(*arguments, **options), aq.oracle.grouped_quant_max(*arguments, **options))
        assert [(launch.op, launch.blocks) for launch in run.launches] == [("AqGroupedQuantMax", cores or 62)]


@pytest.mark.parametrize("list_type", ["cumsum", "counts"])
def test_no_list_leads_the_kernel_out_of_bounds(list_type):
    x, entries = wide_ranging((300, 77), np.float16), np.zeros(4, np.int64)
    call = prepare(NUMPY, x, f32(1, 2, 4, 8), entries, group_list_type=list_type, padded=True)
    entries[:] = -7, 2**63 - 1, -(2**63), 5
    with aq.emulate():
        assert_same(call.run(), aq.oracle.grouped_quant_max(x, f32(1, 2, 4, 8), [0, 300, 300, 300]))


def test_x_is_read_once_and_padding_not_at_all():
    x = np.ones((1024, 1024), ml_dtypes.bfloat16)
    with aq.emulate("ascend950", cores=4) as run:
        aq.grouped_quant_max(x, f32(1), [1024])
        aq.grouped_quant_max(x, f32(1), [512], padded=True)
    full, half = (launch.gm_bytes for launch in run.launches)
    assert 0 < full - 3 * x.size < 1024  # the tiling data, list, scale and amax
    assert 0 < half - 2 * x.size < 1024  # the tiling data, list, scale and amax


def test_blocks_nest_take_tensors_and_end():
    arguments = torch.ones(0, 8), torch.ones(1), [0]
    with aq.emulate("ascend950") as outer:
        with aq.emulate("ascend950") as inner:
            aq.grouped_quant_max(*arguments)
            aq.grouped_quant_max(*arguments)
        assert aq.grouped_quant_max(*arguments)[1].tolist() == [0]
    aq.grouped_quant_max(*arguments)
    assert (len(inner.launches), len(outer.launches)) == (2, 1)


def test_an_operator_that_the_soc_lacks():
    with aq.emulate("ascend310p") as run, pytest.raises(aq.UnsupportedError, match=r"ascend310p has no .* ascend950"):
        aq.grouped_quant_max(np.ones((1, 1), np.float32), f32(1), [1])
    assert (run.cores, run.launches) == (8, [])


def test_a_bad_core_count():
    with pytest.raises(ValueError, match="cores is 0; it must be 1 to 1024"), aq.emulate(cores=0):
        pass
