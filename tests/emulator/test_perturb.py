import numpy as np
import pytest

import ascquant as aq
from kernels import build

DIVIDE = """
extern "C" __global__ __aicore__ void run(GM_ADDR data)
{
    GlobalTensor<float> gm;
    gm.SetGlobalBuffer((__gm__ float*)data);
    const LocalTensor<float> ub(TPosition::VECCALC, 0, 512);
    DataCopy(ub, gm, 512);
    PipeBarrier<PIPE_ALL>();
    Div(ub, ub, ub[256], 256);
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm, ub, 256);
}
"""


@pytest.mark.parametrize("soc", ["ascend950", "ascend910b"])
def test_each_normal_quotient_moves_by_one_step(soc):
    kernel = build(DIVIDE, soc)
    operands = np.random.default_rng(0).standard_normal((2, 256), np.float32)
    operands[0, :2] = 0, np.inf

    def steps(perturb):
        data = operands.copy()
        with aq.emulate(soc, perturb=perturb):
            kernel(data, blocks=1)
        moved = data[0].view(np.int32) - (operands[0] / operands[1]).view(np.int32)
        assert not moved[:2].any()
        return moved[2:].tolist()

    assert [set(steps(each)) for each in ("up", "down", 0, None)] == [{1}, {-1}, {1, -1}, {0}]
    assert steps(1) == steps(1) != steps(2)


@pytest.mark.parametrize(("value", "error"), [("sideways", ValueError), (-1, ValueError), (True, TypeError)])
def test_a_wrong_setting_is_named(value, error):
    with pytest.raises(error, match="perturb is"), aq.emulate(perturb=value):
        pass
