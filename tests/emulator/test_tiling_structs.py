"""Tiling keys and tiling structs of a user's kernel."""

import re

import numpy as np
import pytest
import small_kernels as kernels

import ascquant as aq
from ascquant.emulator import CompileError, Tiling
from ascquant.emulator.template_keys import template_keys

HOST = """
#include "register/tilingdata_base.h"
#include "log/log.h"
#define TWO 2
namespace optiling {
constexpr int32_t RANK = TWO + 1, *UNUSED = nullptr;
static const size_t AXES{TWO};
constexpr int32_t SIZES = AXES * 2;
BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint8_t, small);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(InnerOp, Inner)
BEGIN_TILING_DATA_DEF(Plain)
TILING_DATA_FIELD_DEF(uint8_t, flag);  // BEGIN_TILING_DATA_DEF(InAComment)
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF_ARR(int16_t, optiling::SIZES, sizes);
TILING_DATA_FIELD_DEF(float, last);
END_TILING_DATA_DEF;
BEGIN_TILING_DATA_DEF(Special)
TILING_DATA_FIELD_DEF(int64_t, last);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Other, Inner)
REGISTER_TILING_DATA_CLASS(Run, Plain)
REGISTER_TILING_DATA_CLASS(Run_20, Special)
ge::graphStatus Tile(gert::TilingContext* context);
}
"""
BY_KEY = """
#include "kernel_tiling/kernel_tiling.h"
#include "lib/activation/softmax.h"
extern "C" __global__ __aicore__ void run(__gm__ float* out, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    TILING_KEY_IS(10);
    TILING_KEY_IS(20UL);
    out[0] = sizeof(data);
    out[1] = data.last;
#if TILING_KEY_VAR == 10
    GET_TILING_DATA_MEMBER(Plain, sizes, sizes, tiling);
    GET_TILING_DATA_PTR_WITH_STRUCT(Plain, pointer, tiling);
    COPY_TILING_WITH_STRUCT(Inner, &pointer->inner, inner);
    COPY_TILING_WITH_ARRAY(int16_t, 2, pointer->sizes + 2, tail);
    const int values[] = {data.flag, inner->small, sizes[1], (*tail)[0], (*tail)[1], TILING_KEY_LIST(10, 20)};
    for (int i = 0; i < 6; ++i) out[2 + i] = values[i];
#endif
}
"""


@pytest.fixture(scope="module")
def by_key():
    return kernels.build(BY_KEY, "ascend910b", tiling_headers=kernels.source_file(HOST))


def test_each_key_reads_its_struct_from_the_host_header(by_key):
    out = np.zeros(8, np.float32)
    by_key(out, Tiling(flag=True, inner={"small": 200}, sizes=[1, -2, 3], last=0.5), tiling_key=10)
    assert out.tolist() == [32, 0.5, 1, 200, -2, 3, 0, 1]
    by_key(out, np.array(-7).tobytes(), tiling_key=20)
    assert out[:2].tolist() == [8, -7]
    assert by_key.tiling_keys == {10: {}, 20: {}}


@pytest.mark.parametrize(
    ("tiling", "key", "error", "message"),
    [
        (Tiling(flag=256), 10, ValueError, "Plain.flag is 256; it must be 0 to 255"),
        (Tiling(lost=1), 10, ValueError, "Plain has no field lost; its fields are flag, inner, sizes, last"),
        (Tiling(sizes=[0] * 5), 10, ValueError, "Plain.sizes is an array; it takes a sequence of at most 4"),
        (Tiling(inner=1), 10, TypeError, "Plain.inner is a struct; it takes a dict"),
        (Tiling(last="1"), 10, TypeError, "Plain.last is a str"),
        (Tiling("Special", last=1), 10, ValueError, "the kernel reads Plain"),
        (Tiling(), None, ValueError, "tiling_key is 0; run has the keys 10, 20"),
    ],
)
def test_bad_tiling_is_named(by_key, tiling, key, error, message):
    with pytest.raises(error, match=re.escape(message)):
        by_key(np.zeros(8, np.float32), tiling, tiling_key=key)


TEMPLATE = """
#include "ascendc/host_api/tiling/template_argument.h"
#include "lib/matmul_intf.h"
#define WIDE 64
ASCENDC_TPL_ARGS_DECL(Run,
    ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT8, ASCENDC_TPL_INPUT(0)),
    ASCENDC_TPL_UINT_DECL(tile, 3, ASCENDC_TPL_UI_MIX, 1, 2, 4, WIDE),
    ASCENDC_TPL_BOOL_DECL(meets, 0, 1));
ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT),
        ASCENDC_TPL_UINT_SEL(tile, ASCENDC_TPL_UI_RANGE, 1, 3, 4), ASCENDC_TPL_BOOL_SEL(meets, 0)),
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_MIX_AIV_1_0), ASCENDC_TPL_BOOL_SEL(meets, 1),
        ASCENDC_TPL_DATATYPE_SEL(T, C_DT_INT8), ASCENDC_TPL_UINT_SEL(tile, ASCENDC_TPL_UI_LIST, WIDE),
        ASCENDC_TPL_TILING_STRUCT_SEL(own::Derived)));
struct Base { int32_t first; };
struct Shifted { int64_t unused; int32_t first; };
namespace own { struct Derived : Base { half scale; enum { NO, YES } choice; int8_t grid[2][3]; }; }
template <typename T, int tile, bool meets>
__global__ __aicore__ void run(__gm__ float* out, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(Base);
    GET_TILING_DATA(data, tiling);
    GET_TILING_DATA_WITH_STRUCT(Shifted, other, tiling);
    SyncAll();
    const float values[] = {sizeof(T), tile, meets, float(data.first), data.scale, float(data.choice),
                            float(data.grid[1][2])};
    for (int i = 0; i < 7; ++i) out[i] = values[i];
}
"""


def test_a_template_key_chooses_the_arguments_the_struct_and_the_kernel_type():
    kernel = aq.emulator.build(kernels.source_file(kernels.PRELUDE + TEMPLATE), "run", tiling_key={"tile": 64})
    # A dtype's code takes 8 bits, and an integer is stored as its place among the declared ones.
    assert kernel.tiling_keys == {
        1 << 8: {"T": "C_DT_FLOAT", "tile": 3, "meets": 0},
        2 << 8: {"T": "C_DT_FLOAT", "tile": 4, "meets": 0},
        2 | 3 << 8 | 1 << 11: {"T": "C_DT_INT8", "tile": 64, "meets": 1},
    }
    out = np.zeros(7, np.float32)
    kernel(out, Tiling(first=-1, scale=0.25, choice=1, grid=[[], [0, 0, 9]]))
    assert out.tolist() == [1, 64, 1, -1, 0.25, 1, 9]
    with pytest.raises(ValueError, match=r"these fields fit .* give Tiling the struct's name"):
        kernel(out, Tiling(first=1))
    kernel(out, Tiling("own::Derived", first=5))
    assert out[3] == 5
    with pytest.raises(ValueError, match="fits 2 template tiling keys"):
        kernel(out, b"", tiling_key={"meets": 0})


@pytest.mark.parametrize(
    ("declared", "selected", "message"),
    [
        ("UINT_DECL(a, 1, 1, 5, 6, 7)", "UINT_SEL(a, 1, 5)", "do not fit its 1 bits"),
        ("UINT_DECL(a, 65, 1, 5)", "UINT_SEL(a, 1, 5)", "take 65 bits"),
        ("UINT_DECL(a, 8, 0, 2, 0, 3)", "UINT_SEL(a, 1, 0)", "or a count of ranges"),
        ("BOOL_DECL(a, 0)", "BOOL_SEL(a, 1)", "selects a = [1], which is not declared"),
        ("BOOL_DECL(a, 0)", "BOOL_SEL(a, CONSTANT)", "no value that is a literal or a macro"),
        ("BOOL_DECL(a, 0)", "DETERMINISTIC_SEL(true)", "selects no value for a"),
    ],
)
def test_a_faulty_template_declaration_is_named(declared, selected, message):
    with pytest.raises(CompileError, match=re.escape(message)):
        template_keys(f"ASCENDC_TPL_ARGS_DECL(Op, ASCENDC_TPL_{declared}) ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_{selected})")


def test_a_registered_expression_chooses_the_struct():
    kernel = kernels.build(
        "struct A { char c[3]; }; struct B { char c[5]; }; __global__ __aicore__ void run(__gm__ int* out, GM_ADDR t) {"
        'REGISTER_TILING_DEFAULT(A); REGISTER_TILING_FOR_TILINGKEY("(TILING_KEY_VAR & 6) == 2", B);'
        "GET_TILING_DATA(data, t); *out = sizeof(data); }",
        "ascend910b",
        tiling_key=3,
    )
    kernel(out := np.zeros(1, np.int32), bytes(8))
    assert out == 5
