"""aq.emulator.build: arguments, the cache and compiler errors."""

import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
import small_kernels as kernels
import torch

import ascquant as aq
from ascquant.emulator import CompileError, SanitizerError, Workspace

ECHO = """
struct Pair { int32_t first; float second; };
__global__ __vector__ void run(__gm__ float* out, GM_ADDR tiling, uint8_t small, int64_t large, float real,
                               half narrow, Pair pair)
{
    REGISTER_TILING_DEFAULT(Pair);
    GET_TILING_DATA(data, tiling);
    const float values[] = {float(small), float(large), real, float(narrow), float(pair.first), pair.second,
                            data.second, float(TILING_KEY_IS(7)), float(GetBlockIdx()), float(GetBlockNum())};
    for (int i = 0; i < 10; ++i) {
        out[16 * GetBlockIdx() + i] = values[i];
    }
}
"""
PAIR = np.array((-3, 0.25), [("first", "i4"), ("second", "f4")])
ARGUMENTS = [PAIR.tobytes(), 255, -(2**40), 1.5, 0.5, PAIR]


@pytest.fixture(scope="module")
def echo():
    return kernels.build(ECHO, cores=3)


@pytest.mark.parametrize("zeros", [lambda shape: np.zeros(shape, np.float32), torch.zeros], ids=["numpy", "torch"])
def test_arguments_arrive_and_blocks_may_outnumber_cores(echo, zeros):
    out = zeros((5, 16))
    launch = echo(out, *ARGUMENTS, blocks=5, tiling_key=7)
    assert out[:, :10].tolist() == [[255, -(2**40), 1.5, 0.5, -3, 0.25, 0.25, 1, block, 5] for block in range(5)]
    assert (launch.op, launch.blocks) == ("run", 5)


@pytest.mark.parametrize(
    ("position", "value", "error", "message"),
    [
        (0, [0.0], TypeError, "argument 0 is a list; a pointer takes an array"),
        (0, np.zeros(32, np.float32)[::2], ValueError, "argument 0 must be contiguous"),
        (0, np.zeros(16, ">f4"), ValueError, "native byte order"),
        (0, Workspace(-1), ValueError, "the size of argument 0 is -1"),
        (0, None, SanitizerError, "argument 0, which has 0"),
        (2, 256, ValueError, "argument 2 is 256; it must be 0 to 255"),
        (3, 1.0, TypeError, "argument 3 is 1.0; it must be an integer"),
        (4, "1", TypeError, "argument 4 is a str"),
        (6, b"1234", TypeError, "it takes 8 bytes"),
    ],
)
def test_a_bad_argument_is_named(echo, position, value, error, message):
    arguments = [np.zeros(16, np.float32), *ARGUMENTS]
    arguments[position] = value
    with pytest.raises(error, match=re.escape(message)):
        echo(*arguments, tiling_key=7)


def test_a_bad_launch_is_refused(echo):
    with pytest.raises(TypeError, match="run takes 7 arguments, and was given 6"):
        echo(*ARGUMENTS)
    with pytest.raises(ValueError, match="blocks is 0"):
        echo(np.zeros(16, np.float32), *ARGUMENTS, blocks=0)
    with pytest.raises(ValueError, match="tiling_key is 0; run has the keys 7"):
        echo(np.zeros(16, np.float32), *ARGUMENTS)
    with pytest.raises(ValueError, match="soc is 'ascend910'; it must be 'ascend950', 'ascend910b'"):
        kernels.build(ECHO, "ascend910")
    with pytest.raises(FileNotFoundError, match="nowhere"):
        aq.emulator.build("nowhere.cpp", "run")


def test_a_report_survives_pickling_and_the_cpu_still_works(echo):
    with pytest.raises(SanitizerError) as caught:
        echo(np.zeros(20, np.float32), *ARGUMENTS, blocks=2, tiling_key=7)
    assert vars(pickle.loads(pickle.dumps(caught.value))) == vars(caught.value)
    assert caught.value.core == 1
    assert aq.grouped_quant_max(np.ones((1, 1), ml_dtypes.bfloat16), np.ones(1, np.float32), [1])[1] == 1


def test_threads_launch_at_once(echo):
    def blocks_seen(blocks):
        out = np.zeros((blocks, 16), np.float32)
        echo(out, *ARGUMENTS, blocks=blocks, tiling_key=7)
        return out[0, 9]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(blocks_seen, range(1, 13))) == list(range(1, 13))


def test_arguments_that_overlap_share_their_memory():
    kernel = kernels.build(
        "__global__ __vector__ void run(__gm__ int* a, __gm__ int* b) { b[0] = 5; a[0] = a[2] + 1; }"
    )
    memory = np.zeros(4, np.int32)
    kernel(memory[:3], memory[2:])
    assert memory.tolist() == [6, 0, 5, 0]


def test_more_blocks_than_cores_cannot_meet():
    source = "__global__ __aicore__ void run() { SyncAll(); SyncAll(); }"
    assert kernels.build(source, "ascend910b")(blocks=48).blocks == 48
    with pytest.raises(SanitizerError, match="48 wait, 0 have ended and 1 have no core"):
        kernels.build(source, "ascend910b")(blocks=49)


def test_the_cache_is_used_until_a_source_changes(tmp_path, monkeypatch):
    folder = tmp_path / "it's a földer"
    folder.mkdir()
    source, header = folder / "my kernel.asc", folder / "value.h"
    source.write_text(
        '#include "kernel_operator.h"\n#include "value.h"\n'
        "template <int scale> __global__ __vector__ void fill(__gm__ int* out) { *out = scale * VALUE + N; }"
    )

    def result(n):
        out = np.zeros(1, np.int32)
        aq.emulator.build(source, entry="fill<10>", defines={"N": n})(out)
        return out.item()

    header.write_text("#define VALUE 1")
    assert result(3) == 13
    header.write_text("#define VALUE 2")
    assert (result(3), result(4)) == (23, 24)
    monkeypatch.setenv("PATH", "")  # so that no compiler can run
    assert result(3) == 23


def errors_by_line(source):
    """The lines of the source that the compiler blames, and its whole text."""
    with pytest.raises(CompileError) as caught:
        kernels.build(source)
    lines = re.findall(r"/tests/\w+\.cpp:(\d+):(?:\d+:)? ", str(caught.value))
    return sorted({int(line) - kernels.PRELUDE.count("\n") for line in lines}), str(caught.value)


def test_a_compiler_error_names_the_line():
    lines, text = errors_by_line("__global__ __vector__ void run()\n{\n    Frobnicate();\n}")
    assert lines == [3]
    assert "Frobnicate" in text


def test_a_missing_entry_is_named():
    assert re.search("run. was not declared", errors_by_line("__global__ __vector__ void other() {}")[1])


def test_doubles_may_be_moved_but_not_computed():
    start = "__global__ __vector__ void run(__gm__ double* wide, __gm__ float* narrow)\n{\n    wide[0] = wide[1];\n"
    wide = np.array([0, 0.1])
    kernels.build(start + "    *narrow = float(1.0 / 4);\n}")(wide, np.zeros(1, np.float32))
    assert wide[0] == 0.1
    lines, text = errors_by_line(start + "    wide[2] = wide[1] * wide[3];\n    narrow[0] = wide[4];\n}")
    assert (lines, "no double arithmetic" in text) == ([4, 5], True)
    assert errors_by_line(start + "    *narrow *= 100.0;\n}")[0] == [4]
