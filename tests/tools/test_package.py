"""The package build, against a mock CANN."""

import json
import os
import platform
import shutil
import subprocess
import sys
import zipfile

import pytest

from ascquant import __version__
from ascquant._core.registry import library_folder, operators
from ascquant.npu.package import read as read_package
from helpers import ROOT

MOCK = ROOT / "tests/mock_cann"
KERNELS = "op_impl/ai_core/tbe/kernel"
CLONED = "min_max", "fill", "add"
# Three operators that support different SoCs.
TABLE = [
    {"name": name, "type": f"Aq{name.title()}", "inputs": ["x"], "outputs": ["y"], "socs": socs}
    for name, socs in {
        "new": {"ascend950": [[0, 34], [27, 35]]},
        "both": {"ascend950": [[0, 0]], "ascend910b": [[0, 0], [1, 1], [27, 27]]},
        "old": {"ascend310p": [[1, 1]]},
    }.items()
]


@pytest.fixture(autouse=True)
def _mock_cann(monkeypatch):
    for name in ("ASCQUANT_SOC", "ASCQUANT_OPS", "ASCQUANT_CLANG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(MOCK))
    monkeypatch.setenv("MOCK_TABLE", str(library_folder() / "ops.json"))
    monkeypatch.setenv("PYTHON", sys.executable)


def run(*command, **environment):
    """The exit status, and the output with CMake's line breaks undone."""
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=600)
    return done.returncode, " ".join((done.stdout + done.stderr).split())


def succeed(*command, **environment):
    status, text = run(*command, **environment)
    assert status == 0, text
    return text


def binaries(vendor):
    return sorted(str(path.relative_to(vendor / KERNELS)) for path in vendor.rglob("*.o"))


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The build scripts, around the operators of TABLE."""
    shutil.copytree(ROOT / "cmake", tmp_path / "cmake")
    for folder in ("emulator", "python"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    for folder, suffix in {"op_host": "cpp", "op_kernel": "cpp", "op_proto": "h"}.items():
        (tmp_path / folder).mkdir()
        for op in TABLE:
            (tmp_path / folder / f"{op['name']}.{suffix}").touch()
    (tmp_path / "ops.json").write_text(json.dumps(TABLE))
    monkeypatch.setenv("MOCK_TABLE", str(tmp_path / "ops.json"))
    return tmp_path


@pytest.fixture
def clone(tmp_path):
    """The project with three of its operators, since each one's host code takes seconds to compile."""
    folder = tmp_path / "a clone"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "build", "dist", "tests", "lib"))
    text, sources = (ROOT / "CMakeLists.txt").read_text(), "include(cmake/sources.cmake)"
    (folder / "CMakeLists.txt").write_text(text.replace(sources, f"set(AQ_OPERATORS {' '.join(CLONED)})\n{sources}"))
    return folder


def build(project, socs, ops="", **environment):
    options = [f"--socs={socs}", f"--ops={ops}", "--version=1.2", f"--output={project / 'out'}"]
    return run(sys.executable, project / "cmake/build_package.py", project / "ops.json", *options, **environment)


class TestSelection:
    def test_each_operator_is_built_for_the_socs_that_it_supports(self, project):
        status, text = build(project, "ascend910b, ascend950,ascend910b")
        assert status == 0, text
        assert "Left out: old supports ascend310p, not ascend910b, ascend950." in text
        vendor = project / "out/vendors/ascquant"
        assert binaries(vendor) == [
            *(f"ascend910b/AqBoth_{row}.o" for row in range(3)),
            *(f"ascend950/{name}.o" for name in ("AqBoth_0", "AqNew_0", "AqNew_1")),
        ]
        assert (vendor / "op_impl/options.txt").read_text().split() == [
            "ALL;OPTIONS;--cce-auto-sync=off",
            "ALL;COMPUTE_UNIT;ascend950;OPTIONS;--cce-simd-vf-fusion=false",
        ]
        manifest = {"version": 1, "ascquant": "1.2", "socs": ["ascend910b", "ascend950"], "cann": "9.1.0.mock"}
        assert json.loads((vendor / "ascquant.json").read_text()) == manifest

    @pytest.mark.slow
    def test_every_row_of_the_real_operators_is_built(self, tmp_path):
        options = "--socs=ascend950", "--ops=", "--version=1.2", f"--output={tmp_path}"
        succeed(sys.executable, ROOT / "cmake/build_package.py", library_folder() / "ops.json", *options)
        rows = sum(
            len(op["socs"].get("ascend950", ())) for op in json.loads((library_folder() / "ops.json").read_text())
        )
        assert len(binaries(tmp_path / "vendors/ascquant")) == rows

    @pytest.mark.slow
    def test_a_rebuild_holds_only_the_chosen_operators(self, project):
        assert build(project, "ascend950,ascend310p")[0] == 0
        assert build(project, "ascend950", "both")[0] == 0
        assert binaries(project / "out/vendors/ascquant") == ["ascend950/AqBoth_0.o"]
        assert read_package(project / "out/vendors/ascquant", "ascend950").ops == ("both",)
        assert [path.name for path in project.glob("out/*.run")] == [f"ascquant-1.2-ascend950-{platform.machine()}.run"]

    @pytest.mark.parametrize(
        ("socs", "ops", "message"),
        [
            ("Ascend910B4", "", "Unknown SoC 'Ascend910B4'. Choose from ascend950, ascend910b,"),
            ("ascend950,", "", "Unknown SoC ''."),
            ("ascend950", "AqNew", "Unknown operator 'AqNew'. Choose from new, both, old."),
            ("ascend950,ascend910_93", "", "No operator supports ascend910_93 yet. The supported SoCs are ascend950,"),
            ("ascend910b", "new", "None of the chosen operators supports ascend910b yet."),
            ("ascend910b", "both,new", "new supports ascend950, not ascend910b."),
        ],
    )
    def test_what_cannot_be_built_is_refused(self, project, socs, ops, message):
        status, text = build(project, socs, ops)
        assert status == 1
        assert text.startswith(message)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("op_build", "Configuring with CANN failed"),
        ("host", "Compiling the host libraries failed"),
        ("kernels", "Compiling the kernels failed"),
        ("pack", "Packing failed"),
        ("install", "Installing the package failed"),
        ("no library", "lacks op_api/lib/libcust_opapi.so"),
        ("no index", "lacks op_impl/ai_core/tbe/kernel/config/ascend910b/binary_info_config.json"),
        ("another installer", "lacks ascquant.json"),
        ("no binary", "both has 3 dtype rows on ascend910b, but CANN built 2"),
        ("empty binary", "both has 3 dtype rows on ascend910b, but CANN built 2"),
        ("unlisted binary", "both has 3 dtype rows on ascend910b, but CANN built 2"),
    ],
)
def test_a_fault_in_cann_leaves_no_package(project, fault, message):
    (project / "out/vendors/ascquant").mkdir(parents=True)
    (project / "out/ascquant-earlier.run").touch()
    status, text = build(project, "ascend910b", MOCK_FAULT=fault)
    assert status == 1
    assert message in text
    assert list((project / "out").iterdir()) == []


@pytest.mark.slow
def test_one_build_reports_every_row_that_failed(project):
    socs = "ascend910b", "ascend950"
    status, text = build(project, ",".join(socs), MOCK_FAULT="a row", CMAKE_BUILD_PARALLEL_LEVEL="1")
    assert status == 1
    assert all(f"error: no such instruction on {soc}" in text for soc in socs)
    assert text.endswith("above. " + " ".join(f"Failed on {soc}: AqBoth_b with x=float16 y=int8" for soc in socs))


@pytest.mark.slow
class TestInstall:
    """What pip does: configure, build and install."""

    def test_the_package_goes_into_the_wheel_unless_a_kernel_fails(self, tmp_path, clone):
        folder, wheel = tmp_path / "build", tmp_path / "wheel"
        make = ("cmake", "--build", folder, "--target", "npu_package")
        install = ("cmake", "--install", folder, "--component", "npu", "--prefix")
        succeed("cmake", "-S", clone, "-B", folder, ASCQUANT_SOC="ascend950")
        succeed(*make)
        succeed(*install, wheel)
        vendor = wheel / "ascquant/lib/npu/vendors/ascquant"
        manifest = {"version": 1, "ascquant": __version__, "socs": ["ascend950"], "cann": "9.1.0.mock"}
        assert json.loads((vendor / "ascquant.json").read_text()) == manifest
        assert (vendor / "op_api/lib/libcust_opapi.so").is_file()
        assert len(binaries(vendor)) == sum(len(operators()[name].socs["ascend950"]) for name in CLONED)
        assert not (vendor / "bin").exists()
        assert [path for path in wheel.rglob("*") if path.is_symlink()] == []

        status, text = run(*make, MOCK_FAULT="kernels")
        assert status != 0
        assert "the mock's kernels step broke" in text
        assert run(*install, tmp_path / "stale")[0] != 0

        # The same build folder, with operators chosen.
        succeed("cmake", "-S", clone, "-B", folder, ASCQUANT_SOC="ascend950", ASCQUANT_OPS="min_max, fill")
        succeed(*make)
        chosen = folder / "npu/vendors/ascquant"
        assert {name.partition("_")[0] for name in binaries(chosen)} == {"ascend950/AqFill", "ascend950/AqMinMax"}
        assert read_package(chosen, "ascend950").ops == ("min_max", "fill")

        # The same build folder, with no SoC named and no CANN.
        succeed("cmake", "-S", clone, "-B", folder, ASCEND_HOME_PATH="")
        succeed(*install, tmp_path / "cpu")
        assert not (tmp_path / "cpu").exists()

    @pytest.mark.parametrize(
        ("soc", "home", "message"),
        [
            ("ascend950", "", "ASCEND_HOME_PATH is not set. Install the CANN toolkit"),
            ("ascend950;ascend310p", str(ROOT), "which lacks lib64/cmake/asc-config.cmake. Install the CANN toolkit"),
            ("ascend951", str(MOCK), "Unknown SoC 'ascend951'"),
        ],
    )
    def test_configuring_stops_early(self, tmp_path, soc, home, message):
        status, text = run("cmake", "-S", ROOT, "-B", tmp_path, f"-DASCQUANT_SOC={soc}", ASCEND_HOME_PATH=home)
        assert status != 0
        assert message in text


@pytest.mark.slow
class TestScript:
    SCRIPT = "scripts/build_package.sh"

    def test_it_builds_from_a_path_with_a_space(self, tmp_path, clone):
        output = tmp_path / "the output"
        text = succeed(clone / self.SCRIPT, "--soc", "ascend950", "--ops=fill", "--output", output)
        (package,) = output.iterdir()
        assert package.name == f"ascquant-{__version__}-ascend950-{platform.machine()}.run"
        assert text.startswith(str(package))
        assert os.access(package, os.X_OK)

    def test_one_build_gives_the_wheel_too(self, tmp_path, clone):
        # Without the CPU libraries, which take minutes. pip reads 0 as "no isolation".
        quick = {"SKBUILD_BUILD_TARGETS": "npu_package", "SKBUILD_INSTALL_COMPONENTS": "npu"}
        succeed(clone / self.SCRIPT, "--wheel", "--soc=ascend910b", "--ops=fill", PIP_NO_BUILD_ISOLATION="0", **quick)
        wheel, package = sorted(clone.glob("dist/*"))
        assert wheel.name.startswith(f"ascquant-{__version__}-0_ascend910b-py3-none-")
        assert package.suffix == ".run"
        manifest = zipfile.Path(wheel, "ascquant/lib/npu/vendors/ascquant/ascquant.json").read_text()
        assert json.loads(manifest).items() >= {"socs": ["ascend910b"], "ops": ["fill"]}.items()

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            ([], "Name the SoC"),
            (["--soc"], "usage:"),
            (["--chip", "ascend950"], "usage:"),
            (["--soc", "ascend950", "ascend910b"], "Unexpected argument: ascend910b"),
            (["--soc", "ascend950"], "CANN was not found"),
        ],
    )
    def test_it_explains_a_bad_call(self, arguments, message):
        status, text = run(ROOT / self.SCRIPT, *arguments, ASCEND_HOME_PATH="", LC_ALL="C")
        assert status != 0
        assert message in text
        assert len(text) < 300


class TestKernelCheck:
    @pytest.fixture
    def check(self, project):
        """Runs the check with a compiler that logs its calls, and fails those that match a pattern."""
        home, clang = project / "cann", project / "clang"
        for header in ("asc/include/kernel_operator.h", "tools/cpudebug/include/tikicpulib.h"):
            (home / header).parent.mkdir(parents=True)
            (home / header).touch()
        clang.write_text(
            f'#!/bin/bash\necho "$*" >> {project}/calls\n[[ $* != $BAD ]] || ! echo "error: planted" >&2\n'
        )
        clang.chmod(0o755)
        command = (sys.executable, project / "cmake/check_kernels.py", project / "ops.json")
        defaults = {"ASCEND_HOME_PATH": str(home), "ASCQUANT_CLANG": str(clang), "BAD": ""}
        return lambda **environment: run(*command, **defaults | environment)

    def test_every_row_is_compiled_for_each_of_its_socs(self, project, check):
        status, text = check()
        assert status == 0, text
        calls = [call.split() for call in (project / "calls").read_text().splitlines() if "-fsyntax-only" in call]
        wanted = ("-D__NPU_ARCH__", "-DDTYPE_X", "-DDTYPE_Y", "-DORIG_DTYPE_Y")
        seen = {
            " ".join([call[-1].rpartition("/")[2], *(flag.split("=")[1] for flag in call if flag.startswith(wanted))])
            for call in calls
        }
        assert seen == {
            "new.cpp 3510 float hifloat8_t 34",
            "new.cpp 3510 bfloat16_t fp8_e5m2_t 35",
            "both.cpp 3510 float float 0",
            "both.cpp 2201 float float 0",
            "both.cpp 2201 half half 1",
            "both.cpp 2201 bfloat16_t bfloat16_t 27",
            "old.cpp 2002 half half 1",
        }

    @pytest.mark.parametrize("stage", ["return-type", "deprecated"])
    def test_one_bad_row_fails_the_check_and_is_named(self, check, stage):
        status, text = check(BAD=f"*=2201*{stage}*X=half*")
        assert status == 1
        assert "ascend910b both: 2 of 3 dtype rows pass With -DDTYPE_X=half -DDTYPE_Y=half: error: planted" in text
        assert "ascend310p old: 1 of 1 dtype rows pass" in text

    @pytest.mark.parametrize(
        ("environment", "message"),
        [
            ({"ASCEND_HOME_PATH": str(MOCK)}, "lacks asc/include/kernel_operator.h"),
            ({"ASCQUANT_CLANG": "no-such-clang"}, "no-such-clang was not found. Install clang"),
            ({"BAD": "*c++-header*"}, "cannot compile CANN's own headers for ascend950"),
        ],
    )
    def test_it_says_why_it_cannot_run(self, check, environment, message):
        status, text = check(**environment)
        assert status == 1
        assert message in text
