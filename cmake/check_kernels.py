"""Type-checks every dtype row of every kernel, for each of its SoCs, against an installed CANN's headers."""

import os
import runpy
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cann

C_TYPES = runpy.run_path(str(cann.ROOT / "emulator/opbuild/generate.py"))["C_TYPES"]
APIS = ("basic_api", "basic_api/reg_compute", "adv_api", "simt_api", "c_api", "utils")
INCLUDES = (
    "tools/cpudebug/include",
    "include",
    "asc",
    "asc/include",
    *(f"asc/{part}/{api}" for part in ("include", "impl") for api in APIS),
)
# The headers' CPU-debug mode, which a host compiler can read.
MACROS = ("ASCENDC_CPU_DEBUG=1", "__CCE_KT_TEST__=1", "_GLIBCXX_USE_CXX11_ABI=0")
# Those by which the headers tell the architectures apart, beside __NPU_ARCH__.
ARCHITECTURE_MACROS = {
    3510: ("__CCE_AICORE__=310", "__DAV_C310__"),
    2201: ("__CCE_AICORE__=220", "__DAV_C220__"),
    2002: ("__CCE_AICORE__=200", "__DAV_M200__"),
}
PASSES = (
    ("-Werror=return-type",),
    # The headers mark what a SoC lacks as deprecated, deep inside themselves.
    ("-Wsystem-headers", "-Wno-everything", "-Werror=deprecated-declarations"),
)


def errors(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return (done.stderr or f"{command[0]} ended with status {done.returncode}") if done.returncode else ""


def check_row(compiler: list[str], op: cann.Operator, row: list[int]) -> str:
    """The compiler's errors, after a line that names the row."""
    macros = []
    for port, code in zip(map(str.upper, op["inputs"] + op["outputs"]), row, strict=True):
        macros += [f"-DDTYPE_{port}={C_TYPES.get(code, 'unknown')}", f"-DORIG_DTYPE_{port}={code}"]
    for flags in PASSES:
        if text := errors(*compiler, *flags, *macros, "-fsyntax-only", str(cann.ROOT / f"op_kernel/{op['name']}.cpp")):
            return f"With {' '.join(macros[::2])}:\n{text}"
    return ""


def main() -> None:
    selection = cann.select(cann.selection_parser(__doc__).parse_args())
    home = cann.find("asc/include/kernel_operator.h", "tools/cpudebug/include/tikicpulib.h")
    clang = os.environ.get("ASCQUANT_CLANG") or "clang++"
    if not shutil.which(clang):
        raise SystemExit(f"{clang} was not found. Install clang 15 or newer, or name it in ASCQUANT_CLANG.")
    failed = False
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cann.jobs()) as pool:
        for soc, ops in selection.items():
            # Not -I: clang refuses some narrowing in CANN's own headers.
            compiler = [clang, "-std=c++17", *(f"-isystem{home / name}" for name in INCLUDES)]
            arch = cann.SOCS[soc].architecture
            compiler += [f"-D{macro}" for macro in (*MACROS, f"__NPU_ARCH__={arch}", *ARCHITECTURE_MACROS[arch])]
            prelude, precompiled = cann.ROOT / "cmake/kernel_prelude.h", Path(folder, "prelude.pch")
            precompile = ("-w", "-fpch-instantiate-templates", "-xc++-header", str(prelude), f"-o{precompiled}")
            if text := errors(*compiler, *precompile):
                raise SystemExit(f"{text}\n{clang} cannot compile CANN's own headers for {soc}.")
            for op in ops:
                rows = op["socs"][soc]
                check = partial(check_row, [*compiler, "-include-pch", str(precompiled)], op)
                failures = [text for text in pool.map(check, rows) if text]
                passed = len(rows) - len(failures)
                print(
                    f"{soc} {op['name']}: {passed} of {len(rows)} dtype rows pass", *failures[:1], sep="\n", flush=True
                )
                failed |= bool(failures)
    if failed:
        raise SystemExit("Some kernels do not type-check. The first failing row of each is above.")


if __name__ == "__main__":
    main()
