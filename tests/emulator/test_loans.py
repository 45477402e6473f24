"""The fast mode skips a copy only where nothing can tell."""

import subprocess
from pathlib import Path

from ascquant.emulator.compiler import header_folder


def test_any_other_use_of_a_lent_buffer_sees_the_copy(tmp_path):
    options = ["-std=c++17", "-D__NPU_ARCH__=3510", f"-I{header_folder() / 'include'}"]
    subprocess.run(["g++", *options, Path(__file__).with_name("loans.cpp"), "-o", tmp_path / "loans"], check=True)
    assert subprocess.run(tmp_path / "loans").returncode == 0
