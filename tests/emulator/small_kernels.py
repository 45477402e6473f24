"""Builds the tests' own C++."""

import hashlib
import re
import subprocess
from collections import defaultdict
from functools import cache

import pytest

import ascquant as aq
from ascquant._core.atomic import replacing
from ascquant.emulator.cache import cache_folder
from helpers import ROOT

PRELUDE = """#include "kernel_operator.h"
using namespace AscendC;
template <typename T> __aicore__ inline GlobalTensor<T> Gm(__gm__ T* at)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(at);
    return tensor;
}
"""


def source_file(text):
    """The same text always gets the same path, so the cache finds it again."""
    path = cache_folder() / "tests" / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.cpp"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:  # another test process may be compiling it
            file.write(text.encode())
    return path


@cache
def build(text, soc="ascend950", **options):
    """Compiles text whose entry is `run`. A compile takes seconds, so give one kernel many cases."""
    return aq.emulator.build(source_file(PRELUDE + text), entry="run", soc=soc, **options)


def build_natively(source, output, *options):
    """As the fast mode is built."""
    flags = ["-std=c++17", "-ffp-contract=off", "-fno-strict-aliasing", "-Wno-psabi", "-D__NPU_ARCH__=3510"]
    includes = [f"-I{ROOT}/emulator", f"-I{ROOT}/emulator/include"]
    subprocess.run(["g++", *flags, *includes, *options, source, "-o", output], check=True)
    return output


def fault(kind, text=""):
    """Expects this report of the sanitizer."""
    return pytest.raises(aq.emulator.SanitizerError, match=rf"(?s)^{kind}\b.*(?:{text})")


def assert_refused(statements, declarations="", soc="ascend950"):
    """Each statement must fail to compile with the text that it maps to. Returns the compiler's whole text."""
    head = f"{declarations}\nvoid run() {{\n"
    with pytest.raises(aq.emulator.CompileError) as caught:
        build(head + ";\n".join(statements) + ";\n}", soc)
    errors, number = defaultdict(str), None
    for line in str(caught.value).splitlines():
        if place := re.search(r"/tests/\w+\.cpp:(\d+):", line):
            number = int(place[1]) - (PRELUDE + head).count("\n") - 1
        if "error: " in line:
            errors[number] += line
    wrong = {text: errors[i] for i, (text, why) in enumerate(statements.items()) if why not in errors[i]}
    assert not wrong, wrong
    assert set(errors) == set(range(len(statements))), errors
    return str(caught.value)
