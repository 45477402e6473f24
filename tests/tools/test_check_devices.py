"""`ascquant check` and `pytest` on the other devices. The NPU is the stand-in."""

import numpy as np
import pytest
import torch

import ascquant as aq
import npu_stand_in
from ascquant.emulator.trace import record
from checking import check, having, raising, spoiled, ttk
from helpers import ROOT, python

ONE_ROW = "float16-float32-int32-hifloat8-float16/hybrid/"


def give_built_in(npu, spoil=lambda x, y, amax: None):
    """torch_npu.npu_quant_max, with its limits and its 16-bit amax."""

    def npu_quant_max(x, scale, *, round_mode="rint", dst_dtype=291, group_list=None):
        assert group_list.dtype == torch.int64
        assert dst_dtype in (290, 291, 292)
        assert x.numel()
        assert len(group_list) <= 384
        x, scale, ends = map(aq.npu.to_host, (x, scale, group_list))
        y, amax = aq.oracle.grouped_quant_max(x, scale, ends, dst_type=dst_dtype, round_mode=round_mode)
        if x.dtype == np.float16:
            amax = np.nan_to_num(amax)
        spoil(x, y.view("u1"), amax)
        return aq.npu.to_device(y), aq.npu.to_device(amax)

    npu.torch_npu.npu_quant_max = npu_quant_max


def test_auto_takes_the_npu_and_knows_our_differences_from_the_built_in(npu):
    give_built_in(npu)
    run = check("--op", "grouped_quant_max", "--html", "page.html", device="auto", only=[ONE_ROW, "assumption/"])
    assert (run.code, run.report["device"], run.report["soc"]) == (0, "npu", "ascend950")
    about_the_910b = {"fp8-tensors-on-910b", "int16-muls-wraps", "relu-casts-saturate", "half-rounds-to-odd"}
    about_the_910b |= {"half-cast-saturates", "product-nan-is-quiet", "masked-offsets", "reduction-keeps-magnitudes"}
    assert set(having(run, "skipped")) == {f"assumption/{name}" for name in about_the_910b}
    assert len(npu.launches) == len(having(run, "passed"))
    deliberate = "differs on purpose: our 16-bit amax keeps inf and NaN"
    assert {name.removeprefix(ONE_ROW): case["built_in"] for name, case in run.cases.items() if ONE_ROW in name} == {
        **dict.fromkeys(["tails", "one-element", "rank-8", "empty-groups", "counts"], "same bits"),
        **dict.fromkeys(["special-values", "every-input", "special-scales"], deliberate),
        "empty": "not compared: CANN's leaves amax unwritten for an empty x",
        "padded": "not compared: CANN's takes no padding rows",
        "many-groups": "not compared: CANN's takes at most 384 groups",
    }
    assert deliberate in run.output


def test_any_other_difference_from_the_built_in_fails(npu):
    give_built_in(npu, lambda x, y, amax: amax.fill(1))
    run = check("--cases", ttk(), device="npu")
    assert (run.code, run.cases["plain"]["built_in"]) == (1, "differs")
    assert "CANN's npu_quant_max differs from the oracle, and not on purpose. amax: 1 of 1" in run.output


def test_a_cann_without_the_built_in_still_passes(npu):
    assert check("--cases", ttk(), device="npu").cases["plain"]["built_in"].endswith("has no npu_quant_max")

    def too_old(x, y, amax):
        raise RuntimeError("update CANN\nand a backtrace")

    give_built_in(npu, too_old)
    run = check("--cases", ttk(), device="npu")
    assert (run.code, run.cases["plain"]["built_in"]) == (0, "not compared: update CANN")


def test_a_failure_on_the_npu_replays_on_the_cpu(npu):
    npu.fail("aclnnAqGroupedQuantMax", 507035, b"vector core exception")
    (case,) = check(device="npu", only=["assumption/token-workspace"]).cases.values()
    assert case["reason"].startswith("doubtful assumption: a kernel of the type that SyncAll needs")
    assert "vector core exception" in case["reason"]
    run = check("--cases", case["saved"])
    assert (run.code, run.cases[case["name"]]["reason"]) == (0, "saved from a failure on npu (ascend950)")


def test_outputs_on_the_npu_start_as_garbage(npu, monkeypatch):
    monkeypatch.setattr(aq, "grouped_quant_max", lambda *arguments, **options: None)
    assert "1179 of 1179 differ (1179 never written)" in check("--cases", ttk(), device="npu").output


def test_complex32_goes_to_the_npu(npu):
    run = check("--op", "add", device="npu", only=["complex32/add/row", "complex32/add/empty"])
    assert (run.code, len(having(run, "passed"))) == (0, 2)


def test_a_launch_that_overtakes_the_task_queue_fails_that_assumption(npu, monkeypatch):
    """torch's additions wait in a queue until the host next waits for the device."""
    waiting, add, synchronize = [], torch.Tensor.add_, npu.synchronize

    def drain(device=None):
        while waiting:
            add(*waiting.pop(0))
        synchronize(device)

    monkeypatch.setattr(torch.Tensor, "add_", lambda *operands: waiting.append(operands))
    monkeypatch.setattr(npu, "synchronize", drain)
    run = check(device="npu", only=["assumption/"])
    assert (run.code, having(run, "failed")) == (1, ["assumption/task-queue-order"])


def test_a_package_for_another_soc_stops_the_run(tmp_path):
    with npu_stand_in.installed(tmp_path, device_name="Ascend910B4"):
        run = check(device="auto")
    assert (run.code, run.cases) == (2, {})
    assert "ascend910b" in run.output


@pytest.mark.slow
def test_pytest_sends_the_operator_tests_to_the_npu():
    script = """
import sys, npu_stand_in, pytest
launched = []
class Watcher:
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self):
        before = len(npu_stand_in.active.launches)
        yield
        launched.append(len(npu_stand_in.active.launches) > before)
code = pytest.main(sys.argv[1:], [Watcher()])
print('tests that launched', sum(launched))
sys.exit(code)
"""
    options = ["--device", "npu", "-p", "no:cacheprovider", "-k", "(TestKnown and operator) or clamped or links"]
    result = python(ROOT / "tests/npu_stand_in.py", "-c", script, ROOT / "tests", *options)
    assert result.returncode == 0, result.stdout
    launching = int(result.stdout.rpartition("tests that launched")[2])
    assert f" {launching} passed" in result.stdout


@pytest.mark.parametrize("option", [pytest.param("--device=npu", marks=pytest.mark.slow), "--soc=ascend950"])
def test_pytest_without_an_npu_does_not_fall_back(option):
    result = python("-m", "pytest", ROOT / "tests/ops/test_min_max.py", option, "-p", "no:cacheprovider")
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert "no NPU is available" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("options", "blocks"), [([], 10), (["--cores", 3], 3)])
def test_the_emulator_runs_the_cases_on_its_cores(options, blocks):
    quantizers = "--op=grouped_quant_max", "--op=group_quant"
    with record(None) as made:
        run = check(*quantizers, *options, device="emulator", only=[ONE_ROW, "assumption/"])
    assert (run.code, run.report["device"], run.report["soc"]) == (0, "emulator", "ascend950")
    passed = having(run, "passed")
    assert len(made.launches) == len(passed)
    assert made.launches[passed.index(f"{ONE_ROW}tails")][0].blocks == blocks


@pytest.mark.slow
def test_a_sanitizer_report_fails_its_case_alone():
    with spoiled(raising(aq.emulator.SanitizerError("race on core 1: both write UB\n  at tiles.h:7"))):
        run = check("--cores", 2, "--cases", ttk({"input_dtypes": "('float32',)"}, {}), device="emulator")
    assert (run.code, having(run, "passed")) == (1, ["plain #2"])
    assert run.cases["plain"]["reason"] == "the sanitizer stopped it: race on core 1: both write UB\n  at tiles.h:7"
    assert "replay: ascquant check --device emulator --soc ascend950 --cores 2 --cases " in run.output


@pytest.mark.parametrize(
    ("op", "options"),
    [("grouped_quant_max", []), ("grouped_quant_max", ["--cases", "list.csv"]), ("exp", ["--exhaustive"])],
)
def test_an_operator_that_the_soc_lacks_is_skipped(op, options):
    ttk()
    run = check("--soc", "ascend310p", "--op", op, *options, device="emulator")
    assert (run.code, run.report["soc"], having(run, "skipped")) == (2, "ascend310p", list(run.cases))
    assert f"ascend310p has no {op}; it runs on ascend910_93, ascend910b or ascend950\n" in run.output


def test_the_emulator_without_a_compiler_cannot_run():
    result = python("-m", "ascquant", "check", "--device", "emulator", "--op", "min_max", CXX="false")
    assert result.returncode == 2
    assert "needs g++, and cannot use 'false' as CXX" in result.stderr


@pytest.mark.slow
def test_pytest_sends_the_operator_tests_to_the_emulator(monkeypatch):
    monkeypatch.chdir(ROOT)  # which has a folder named emulator
    options = ["-m", "pytest", "--device", "emulator", "-p", "no:cacheprovider", "-k", "product_is_rounded_once"]
    assert " 2 passed" in python(*options).stdout
    assert " 1 failed, 1 passed" in python(*options, CXX="/no/such/compiler").stdout
    assert "ascend310p has no grouped_quant_max" in python(*options, "--soc", "ascend310p").stdout
