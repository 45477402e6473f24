import json
import resource
from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from ascquant._core.algorithms import ALGORITHMS
from ascquant._core.registry import operators
from ascquant.bench import sizes
from ascquant.bench.timing import Result, measure
from ascquant.cases import every_operator
from ascquant.cases.common.benchmark import COMPILED, Benchmark
from ascquant.cases.fill import FillCases
from ascquant.cases.grouped_quant_max import COPY, OWN_E4M3FN
from ascquant.cli import main
from helpers import raw

SMALL = "--rows=40", "--columns=64", "--groups=16"


@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_peers_do_the_same_job(compiled):
    for cases in every_operator():
        for benchmark in cases.benchmarks(40, 64, 16):
            assert benchmark.peers
            for name, peer in benchmark.peers.items():
                if (name == COMPILED) != compiled:
                    continue
                if name == COPY:
                    assert 2 * peer().nbytes == benchmark.bytes_moved
                elif name == OWN_E4M3FN:
                    assert raw(peer()[1]) == raw(benchmark.ours()[1])  # amax, which no format changes
                elif name == "fast-histogram":  # in float64, a value beside an edge may fall the other way
                    np.testing.assert_allclose(peer().cumsum(), benchmark.ours().cumsum(), atol=1)
                elif cases.op.name in ALGORITHMS:
                    theirs = peer().clone()
                    torch.testing.assert_close(theirs, benchmark.ours(), rtol=4 * torch.finfo(theirs.dtype).eps, atol=0)
                elif cases.op.name == "swiglu_quant":
                    (y, descale), (codes, descales) = benchmark.ours(), peer()
                    torch.testing.assert_close(descales.flatten(), descale, rtol=2**-11, atol=0)
                    torch.testing.assert_close(codes, y, rtol=0, atol=1)
                else:
                    assert raw(peer()) == raw(benchmark.ours()), name


def test_a_timed_job_reuses_its_pages():
    def faults():
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        np.ones(64 << 20, np.uint8)
        counts.append(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)

    counts = []
    measure(Benchmark("", 0, faults), 3)
    assert min(counts) < 8  # fresh memory takes at least 32, even in huge pages


def bench(*options):
    result = CliRunner().invoke(main, ["bench", "--repeats=1", "--json=bench.json", *options])
    assert result.exit_code == 0, result.output
    return result.output, json.loads(Path("bench.json").read_text())


@pytest.mark.slow
def test_the_command_reports_every_peer():
    output, report = bench(*SMALL)
    assert {each["op"] for each in report["results"]} == operators().keys() - {"min_max"}
    names = {name for each in report["results"] for name in each["seconds"]}
    assert names >= {"ascquant", "PyTorch, eager loop", "torch.compile", "NumPy with en_dtypes", "torch.histc"}
    assert all(name in output for name in names)
    assert "target" not in output  # they hold only at the standard shape
    assert "modelled" not in report


@pytest.mark.slow
def test_the_standard_shape_has_targets_and_a_modelled_table(monkeypatch):
    def rigged(benchmark, _):
        return Result(benchmark.name, 1, {"ascquant": 1.0, **dict.fromkeys(benchmark.peers, 1.2)}, {})

    monkeypatch.setattr("ascquant.cli.tables.measure", rigged)
    output, report = bench("--op=histogram_v2", "--op=fill", "--table=measured")
    assert [each["met"] for each in report["results"][:4]] == [False, False, True, None]
    assert "1.20 x our time (target: 1.5)  MISSED" in output
    output, report = bench("--op=histogram_v2", "--table=modelled")
    assert "Modelled, not measured" in output
    verdicts = [(row["soc"], row["met"]) for row in report["modelled"]]
    assert verdicts == [("ascend950", True), ("ascend950", None), ("ascend910b", True), ("ascend910b", True)]


def test_a_small_call_has_a_limit_unless_its_shape_is_new(monkeypatch):
    def rigged(benchmark, _):
        assert raw(benchmark.ours()) == raw(np.ones((8, 2048), np.float32))
        return Result(benchmark.name, 0, {"ascquant": 81e-6, "first": 90e-6, "empty": 40e-6}, {})

    monkeypatch.setattr("ascquant.bench.sizes.measure", rigged)
    monkeypatch.setattr(FillCases, "benchmarks", lambda *_: [])
    output, report = bench("--op=fill", "--table=measured")
    figures = [(round(each["figure"]), each["met"]) for each in report["limits"]]
    assert figures == [(81, False), (90, None)] * 2 + [(2, False)]
    assert "81.0 us (at most 80)  MISSED" in output


@pytest.mark.slow
def test_working_memory_does_not_grow_with_the_rows():
    memory = [each for each in sizes.growth_limits("group_quant", 1, usual_rows=512) if each.unit == "MiB"]
    assert [0 < each.figure <= each.most for each in memory] == [True, True]


def test_on_an_npu_the_peers_are_canns_own(npu):
    calls = []
    npu.torch_npu.npu_group_quant = lambda *arguments: calls.append([each.device.type for each in arguments])
    output, report = bench(*SMALL)
    assert (report["device"], report["soc"]) == ("npu", "ascend950")
    results = {each["op"]: each for each in report["results"]}
    assert list(results["group_quant"]["seconds"]) == list(results["exp"]["seconds"]) == ["ascquant", "CANN's built-in"]
    assert calls == [["npu"] * 3] * 41
    assert "npu_quant_max" in results["grouped_quant_max"]["absent"]["CANN's built-in"]
    assert "Measured on the NPU" in output
