"""One kernel that runs any of many tensor-level statements on the same four tensors."""

import numpy as np
import pytest
from small_kernels import build, fault

from helpers import bits

BYTES = 4096
UNTOUCHED = 0xA5
WORDS = [0x8F00_0000_FFFF_69A5, 0x0123_0000_0000_FFFE]  # a bit mask with gaps of many lengths
C_TYPES = {"float16": "half", "float32": "float", "float64": "double"}

KERNEL = """
#define TENSORS(Type) using T = Type; auto a = ub[0].ReinterpretCast<T>(), b = ub[1].ReinterpretCast<T>(), \\
    c = ub[2].ReinterpretCast<T>(), d = ub[3].ReinterpretCast<T>(), blank = ub[4].ReinterpretCast<T>(); \\
    auto bits = ub[2], out = ub[3], spare = ub[5]; T s = *reinterpret_cast<T*>(&numbers.scalar)
struct Numbers { int64_t p[12]; uint64_t m[4]; uint64_t scalar; };
extern "C" __global__ __aicore__ void run(GM_ADDR memory, int32_t which, Numbers numbers)
{
    auto gm = Gm(memory);
    LocalTensor<uint8_t> ub[6];
    for (int i = 0; i < 6; ++i) ub[i] = LocalTensor<uint8_t>(TPosition::VECCALC, i * %(bytes)d, %(bytes)d);
    for (int i = 0; i < 4; ++i) DataCopy(ub[i], gm[i * %(bytes)d], %(bytes)d);
    PipeBarrier<PIPE_ALL>();
    auto& p = numbers.p;
    auto& m = numbers.m;
    switch (which) {
%(cases)s
    }
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm[3 * %(bytes)d], ub[3], %(bytes)d);
}
"""


def c_type(dtype):
    return C_TYPES.get(dtype, f"{dtype}_t")


class Bench:
    """`cases` maps (name, dtype) to a statement, which finds these:

    a, b, c: inputs. d: the output. blank, spare: never written. bits and out: c and d as bytes.
    p: integers. m: a bit mask. s: a scalar. And the C++ `functions`.
    """

    def __init__(self, soc, cases, functions=""):
        self.soc, self.cases = soc, list(cases)
        lines = (
            f"    case {number}: {{ TENSORS({c_type(dtype)}); {text}; break; }}"
            for number, ((_, dtype), text) in enumerate(cases.items())
        )
        self.text = functions + KERNEL % {"bytes": BYTES, "cases": "\n".join(lines)}

    def __call__(self, name, dtype, a=(), b=(), c=(), d=(), p=(), m=(), s=0):
        """Returns d, and keeps the launch. Arrays keep their own dtypes, and fill the start of their tensors."""
        memory = np.full((4, BYTES), UNTOUCHED, np.uint8)
        for row, values in zip(memory, (a, b, c, d), strict=True):
            raw = np.ascontiguousarray(values).view(np.uint8).ravel()
            row[: raw.size] = raw
        numbers = np.zeros(17, np.uint64)
        numbers[: len(p)] = np.array(p, np.int64).view(np.uint64)
        numbers[12 : 12 + len(m)] = np.array(m, np.uint64)
        numbers[16:].view(dtype)[0] = s
        self.launch = build(self.text, self.soc)(memory, self.cases.index((name, dtype)), numbers)
        return memory[3].view(dtype)

    def dtypes(self, name):
        return [dtype for each, dtype in self.cases if each == name]

    def refuses(self, kind, text, *arguments, **options):
        with fault(kind, text):
            self(*arguments, **options)


def on(socs):
    return pytest.mark.parametrize("bench", socs, indirect=True)


def sample(dtype, seed):
    """A tensor's worth of finite values."""
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return (rng.standard_normal(BYTES // np.dtype(dtype).itemsize) * 3).astype(dtype)
    return rng.integers(0, 256, BYTES, np.uint8).view(dtype)


def positions(dtype, lanes, repeats, block_stride, repeat_stride):
    """The index of each of these lanes in each repeat."""
    per_block = 32 // np.dtype(dtype).itemsize
    block, within = np.divmod(np.asarray(lanes), per_block)
    return (np.arange(repeats)[:, None] * repeat_stride + block * block_stride) * per_block + within


def set_bits(words, count):
    return np.flatnonzero(np.unpackbits(np.array(words, np.uint64).view(np.uint8), bitorder="little")[:count])


def assert_result(actual, where, values):
    """Bit for bit, and nothing else is written."""
    expected = np.full(BYTES, UNTOUCHED, np.uint8).view(actual.dtype)
    expected[where] = values
    np.testing.assert_array_equal(bits(actual), bits(expected))
