import numpy as np
import pytest
import torch

import ascquant as aq
from ascquant._core.dtypes import FLOAT16, FLOAT32
from c_interface import tiling_refusals
from helpers import FLOATS, assert_agrees, assert_same, f32, refusals, slow
from socs import NEWER, each_soc
from torch_helpers import assert_compiles, converted

LARGEST, LEAST = np.finfo(np.float32).max, 2.0**-149
PORTS = {"amax": ((2,), FLOAT16), "previous": ((2,), FLOAT32), "scale": ((2,), FLOAT32)}


@pytest.mark.parametrize(
    ("amax", "options", "scale"),
    [
        ([0, 1e-38, np.inf, np.nan], {"previous": f32(2, 2, 2, 2)}, [2, LARGEST, 2, 2]),
        ([-0.0, -1, -np.inf], {"margin": 3}, [1, 1, 1]),
        ([LEAST, 1, 0], {"margin": 1, "previous": f32(3, 3, 3)}, [LARGEST / 2, 224, 3]),
        ([LEAST, 1, 0], {"power_of_two": True, "previous": f32(3, 3, 3)}, [2.0**127, 256, 3]),
        ([2, 6, 5], {"target": 3 * LEAST}, [2 * LEAST, 0, LEAST]),
        ([1], {"target": 7 * LEAST, "power_of_two": True}, [4 * LEAST]),
        ([112, LEAST, 0], {"inverse": True, "previous": f32(8, 8, 8)}, [0.25, 2.0**-128, 0.125]),
        ([0, 0, 0], {"inverse": True, "previous": f32(0, -2, np.inf)}, [LARGEST, -0.5, 0]),
        ([], {}, []),
    ],
)
def test_known_values(api, amax, options, scale):
    assert_same([api.scale_from_amax(f32(*amax), "float8_e4m3fn", **options)], [f32(*scale)])


def test_random_bits_agree_with_the_oracle(cores):
    rng = np.random.default_rng(0)
    for index, target in enumerate(rng.integers(1, 0x7F800000, 12, np.uint32).view(np.float32)):
        amax, previous = rng.integers(0, 2**32, (2, 11, 411), np.uint32).view(np.float32)[:, :, ::-1]
        options = {"target": target, "margin": index % 3 * 31, "power_of_two": index % 4 == 0, "inverse": index > 5}
        assert_agrees("scale_from_amax", amax, "int8", previous=previous, **options)


@each_soc(*NEWER)
@pytest.mark.parametrize("dtype", FLOATS[1:])
def test_every_16_bit_amax_gives_its_scale(soc, dtype):
    with aq.emulate(soc, 3):
        assert_agrees("scale_from_amax", np.arange(0x8001, dtype=np.uint16).view(dtype), "int4", inverse=True)


test_bad_arguments_are_named = refusals(
    "scale_from_amax",
    {"amax": f32(1, 2), "dst_type": "int8"},
    ({"dst_type": "float16"}, TypeError, "dst_type is 'float16'"),
    ({"previous": np.ones(2, np.float16)}, TypeError, "previous has dtype float16"),
    ({"previous": f32(1)}, ValueError, r"previous has shape \(1,\); it must be \(2,\)"),
    ({"target": 0}, ValueError, "target is 0; it must be positive"),
    ({"target": 1e-60}, ValueError, "target is 1e-60; it must be positive in float32"),
    ({"target": np.nan}, ValueError, "target is nan"),
    ({"target": 1e39}, ValueError, "finite in float32"),
    ({"margin": -1}, ValueError, "margin is -1; it must be 0 to 127"),
)

test_tiling_refuses = tiling_refusals(
    "scale_from_amax",
    PORTS,
    ({"previous": ((1,), FLOAT32)}, "previous must have the shape of amax"),
    ({"previous": ((2,), FLOAT16)}, "previous must be float32"),
    ({"dst_type": 0}, "dst_type is 0"),
    ({"target": -1.5}, "target is -1.5"),
    ({"target": np.nan}, "target is nan"),
)


# Current scaling, which chains the operators of docs/reference/static.md.


def routed(rows):
    return torch.linspace(-3, 2, rows * 6).reshape(rows, 6).half(), torch.arange(rows) // 3


def current_scaling(x, ids, target=None):
    groups = {"group_list_type": "counts", "padded": True}
    counts = aq.count_tokens(ids, 4)
    scale = aq.scale_from_amax(aq.grouped_amax(x, counts, **groups), "hifloat8", target=target)
    y, _ = aq.grouped_quant_max(x, scale, counts, dst_type="hifloat8", **groups)
    return counts, scale, y, aq.grouped_dequant(y, scale, counts, src_type="hifloat8", dtype=x.dtype, **groups)


@slow
@pytest.mark.parametrize("dynamic", [None, True])
def test_the_chain_compiles_as_one_graph(dynamic):
    calls = [(*routed(rows), target) for rows, target in ((7, None), (20, 0.7), (9, 224.5), (9, 3))]
    assert_compiles(current_scaling, calls, dynamic=dynamic)


def test_the_ge_nodes(nodes):
    for name in ("count_tokens", "grouped_amax", "scale_from_amax", "grouped_dequant"):
        converted(name, lambda x, ids: current_scaling(x, ids, 224), routed(8), "symbolic")
    flags = [("power_of_two", ("Bool", False)), ("inverse", ("Bool", False))]
    assert [(op_type, attrs) for op_type, _, attrs, _ in nodes] == [
        ("AqCountTokens", [("num_experts", ("Int", 4)), ("dst_type", ("Int", 3)), ("group_list_type", ("Int", 1))]),
        ("AqGroupedAmax", [("group_list_type", ("Int", 1))]),
        ("AqScaleFromAmax", [("dst_type", ("Int", 34)), ("target", ("Float", 224)), ("margin", ("Int", 0)), *flags]),
        ("Bitcast", [("type", ("DataType", 34))]),
        ("AqGroupedDequant", [("dst_type", ("Int", 1)), ("group_list_type", ("Int", 1))]),
    ]
