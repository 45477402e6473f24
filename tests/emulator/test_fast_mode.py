"""The fast mode gives the checked mode's bits, whatever the width of the host's vectors and whatever it skips."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np
import pytest
import small_kernels as kernels
from programs import SIZE, K, Program, Programs, X
from statements import samples

from ascquant._runtime import target

HERE = Path(__file__).parent
NATIVE = {
    "baseline": [],
    "avx2": ["-mavx2", "-mfma"],
    "avx512": ["-mfma", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mavx512vbmi2"],
}
programs = Programs()
PUT = "Put(y, d); y += L;"
LOADS = ["US_B8", "DS_B16", "UNPACK4_B8", "BLK", "E2B_B16"]
TEXTS = {
    "uint8_t": "".join(f"LoadAlign<T, LoadDist::DIST_{name}>(d, x + 32); {PUT}" for name in LOADS)
    + "RegTensor<uint16_t> c; Duplicate(c, 0);"
    "Histograms<T, uint16_t, HistogramsBinType::BIN1, HistogramsType::ACCUMULATE>(c, a, m); Put(y, c); y += L;"
    "LoadAlign<T, MaskDist::DIST_DS>(p, k); StoreAlign<T, MaskDist::DIST_PACK>(y, p); StoreAlign(y + 32, m);"
    "p = UpdateMask<uint32_t>(n); StoreAlign<T, StoreDist::DIST_PACK_B32>(y + 64, a, p)",
    "half": f"ReduceDataBlock<ReduceType::MIN>(d, a, m); {PUT} PairReduceElem(d, a, m); {PUT}"
    f"Squeeze(d, a, m); {PUT} LoadAlign<T, BLOCKS>(d, x, 3, m); {PUT}"
    "++y; StoreUnAlign(y, a, u, n); StoreUnAlignPost(y, u, 0)",
    "int64_t pair": f"Reduce<ReduceType::MAX>(d, a, m); {PUT} RegTensor<int32_t> i; Arange(i, 9);"
    "Gather(d, x, (RegTensor<uint32_t>&)i, m); Scatter(y, d, (RegTensor<uint32_t>&)i, m)",
}
for kind, text in TEXTS.items():
    programs(text, kind)

FAST_ENTRY = """
__thread aqemu::Core* aqemu::thisCore;
extern "C" void fast(uint8_t* ub, int number, uint32_t n)
{
    aqemu::FastCore core;
    aqemu::thisCore = &core;
    Dispatch(ub, number, n);
}
"""


def at_width(width):
    """The narrowest goes without the host's fused multiply-add."""
    return ["-O2", f"-DAQ_VECTOR_BYTES={width}", *NATIVE[target.describe_cpu()[0] if width > 16 else "baseline"]]


@pytest.mark.parametrize("width", [16, 32, 64])
def test_moves_agree_with_the_checked_mode(width, tmp_path):
    source = kernels.source_file(kernels.PRELUDE + programs.source + FAST_ENTRY)
    shared = ["-shared", "-fPIC", "-fvisibility-inlines-hidden", "-Wl,-Bsymbolic"]
    library = ctypes.CDLL(kernels.build_natively(source, tmp_path / "fast.so", *at_width(width), *shared))
    for number, (kind, text) in enumerate(TEXTS.items()):
        run = Program(programs, text, kind, None)
        ub = run.image()
        library.fast(ctypes.c_void_p(ub.ctypes.data), number, 37)
        np.testing.assert_array_equal(ub[X + K : SIZE], run(37))


def test_arithmetic_gives_the_same_bits_at_every_width(tmp_path):
    kinds = ["half", "bfloat16_t", "float", "int16_t"]
    operands = np.hstack([np.array(samples(kind, 3)).view(np.uint8) for kind in kinds]).tobytes()

    def digests(width):
        program = kernels.build_natively(HERE / "lanes.cpp", tmp_path / "lanes", *at_width(width))
        return subprocess.check_output(program, input=operands).splitlines()

    narrow = digests(16)
    assert len(narrow) > 30
    assert digests(32) == digests(64) == narrow


def test_any_other_use_of_a_buffer_that_is_read_in_place_sees_the_copy(tmp_path):
    assert subprocess.run(kernels.build_natively(HERE / "in_place.cpp", tmp_path / "in_place")).returncode == 0
