"""Finding the operator package, and telling CANN where it is."""

import os
import pickle
import shutil
from ctypes import CDLL
from pathlib import Path

import numpy as np
import pytest

import ascquant as aq
from ascquant._core import registry
from ascquant.npu import library, package
from checking import check
from helpers import f32, python
from npu_stand_in import write_package

PATH = package.SEARCH_VARIABLE


def call():
    return aq.grouped_quant_max(aq.npu.to_device(np.ones((2, 2), np.float32)), aq.npu.to_device(f32(1)), [2])


def refusal(npu):
    with pytest.raises(aq.LaunchError, match="ascquant doctor") as caught:
        call()
    assert npu.launches == []
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    return str(caught.value)


def used(npu):
    call()
    return Path(npu.loaded[0]).parents[2]


def test_a_missing_package_is_an_error_and_can_be_mended(npu, monkeypatch):
    monkeypatch.delenv(PATH)
    message = refusal(npu)
    assert "no NPU package" in message
    assert "`ASCQUANT_SOC=ascend950 pip install .`" in message
    monkeypatch.setenv(PATH, str(npu.package))
    assert used(npu) == npu.package


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"socs": ["ascend910b", "ascend310p"]}, "built for ascend910b or ascend310p, but the device is an ascend950"),
        ({"ascquant": "0.0.1"}, f"is from ascquant 0.0.1, but this is {aq.__version__}"),
        ({"version": 2}, "its format is version 2, not 1"),
        ({"socs": "ascend950"}, "no list of SoCs"),
        ({"ops": "fill"}, "its operators are not a list"),
    ],
)
def test_a_package_that_does_not_fit_is_never_loaded(npu, changes, message):
    write_package(npu.package, **changes)
    assert message in refusal(npu)
    assert "--soc ascend950`" in refusal(npu)
    assert npu.loaded == []


def test_an_operator_that_was_left_out_is_named_and_the_others_run(npu):
    write_package(npu.package, ops=["min_max", "fill"])
    message = refusal(npu)
    assert "was built without grouped_quant_max. To fix it, set ASCQUANT_OPS=min_max,fill,grouped_quant_max" in message
    assert aq.npu.to_host(aq.fill([2], aq.npu.to_device(f32(3)))).tolist() == [3, 3]


def test_check_skips_the_operators_that_were_left_out(npu, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_package(npu.package, ops=["fill"])
    only = ["int32-float16-float16/fill/one-element", "int8-int64-int64/min_max/extremes-last"]
    run = check("--op=fill", "--op=min_max", device="npu", only=only)
    assert run.code == 0
    assert {(case["op"], case["status"], case["reason"]) for case in run.cases.values()} == {
        ("fill", "passed", ""),
        ("min_max", "skipped", "the operator package was built without min_max"),
    }


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b"\xff\xfe\xfd"])
def test_a_damaged_manifest(npu, content):
    (npu.package / "ascquant.json").write_bytes(content)
    assert f"cannot read {npu.package}/ascquant.json" in refusal(npu)


def test_a_library_that_is_missing_or_does_not_load(npu, monkeypatch):
    monkeypatch.setattr(library, "CDLL", CDLL)
    assert "source the set_env.sh of CANN 9.1.0" in refusal(npu)
    (npu.package / "op_api/lib/libcust_opapi.so").unlink()
    assert "lacks op_api/lib/libcust_opapi.so" in refusal(npu)


def test_an_operator_that_the_package_lacks(npu):
    absent = registry.Operator("absent", "AqAbsent", (), {}, (), {}, {}, {})
    with pytest.raises(
        aq.LaunchError, match=r"built without absent .*aclnnAqAbsentGetWorkspaceSize.* unset ASCQUANT_OPS"
    ):
        library.target(npu.device_name).library.phases(absent, "")


def test_the_variable_comes_before_canns_vendors(npu, tmp_path, monkeypatch):
    shared = write_package(tmp_path / "opp/vendors/ascquant")
    (shared.parent / "config.ini").write_text("# vendors\nload_priority=other,ascquant\n")
    monkeypatch.setenv("ASCEND_OPP_PATH", str(tmp_path / "opp"))
    monkeypatch.setenv(PATH, f"{tmp_path}/nowhere::{npu.package}:")
    assert package.search_path() == [tmp_path / "nowhere", npu.package, shared.parent / "other", shared]
    assert package.require("ascend950").folder == npu.package
    monkeypatch.delenv(PATH)
    assert used(npu) == shared


def test_a_relative_entry_is_loaded_by_absolute_path(npu, monkeypatch):
    monkeypatch.chdir(npu.package.parent)
    monkeypatch.setenv(PATH, "ascquant")
    assert used(npu) == npu.package


@pytest.mark.parametrize("levels", [0, 1])
def test_a_variable_that_names_a_folder_above_the_package(npu, monkeypatch, levels):
    monkeypatch.setenv(PATH, str(npu.package.parents[levels]))
    assert f"To fix it, name {npu.package}." in refusal(npu)


def test_a_package_that_canns_list_leaves_out(npu, monkeypatch):
    monkeypatch.delenv(PATH)
    monkeypatch.setenv("ASCEND_OPP_PATH", str(npu.package.parents[1]))
    assert f"add ascquant to load_priority in {npu.package.parent}/config.ini" in refusal(npu)


def test_the_wheels_package_goes_first_and_once(npu, monkeypatch):
    bundled = write_package(package.bundled())
    monkeypatch.setenv(PATH, f"{npu.package}:{bundled}")
    package.announce()
    assert used(npu) == bundled
    assert os.environ[PATH] == f"{bundled}:{npu.package}"


def test_a_wheel_for_another_soc_needs_another_wheel(npu):
    write_package(package.bundled(), socs=["ascend910b"])
    assert "ASCQUANT_SOC=ascend950" in refusal(npu)
    assert ".run" not in refusal(npu)


@pytest.mark.parametrize("late", [False, True])
def test_a_failure_says_if_the_npu_was_in_use_before_the_import(npu, late):
    write_package(package.bundled())
    npu.initialized = late
    package.announce()
    npu.fail("aclnnAqGroupedQuantMaxGetWorkspaceSize", 161001, b"the package is not installed")
    with pytest.raises(aq.LaunchError, match="161001: the package is not installed") as caught:
        call()
    assert ("import ascquant first" in str(caught.value)) == late


def test_importing_announces_the_wheels_package_without_torch(tmp_path):
    copy = tmp_path / "ascquant"
    shutil.copytree(Path(aq.__file__).parent, copy, ignore=shutil.ignore_patterns("lib"))
    (copy / "lib").mkdir()
    shutil.copy(registry.library_folder() / "ops.json", copy / "lib")
    program = f"import ascquant, os, sys; print(os.environ['{PATH}'], 'torch' in sys.modules)"
    environment = {"PYTHONPATH": str(tmp_path), PATH: "/other"}
    assert python("-c", program, **environment).stdout == "/other False\n"
    bundled = write_package(copy / "lib/npu/vendors/ascquant")
    assert python("-c", program, **environment).stdout == f"{bundled}:/other False\n"


@pytest.mark.parametrize("error", ["ModuleNotFoundError", "OSError", "RuntimeError"])
def test_no_npu_is_present_where_torch_npu_does_not_load(tmp_path, error):
    (tmp_path / "torch_npu.py").write_text(f"raise {error}('libhccl.so')")
    program = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); from ascquant import npu; print(npu.is_present())"
    result = python("-c", f"{program}; npu.soc()")
    assert result.stdout == "False\n"
    assert "no NPU is available. To fix it, install torch_npu" in result.stderr
