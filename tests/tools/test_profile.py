"""ascquant profile, and the modelled table."""

import json
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from click.testing import CliRunner

import ascquant as aq
from ascquant._core.algorithms import ALGORITHMS
from ascquant._core.registry import DYNAMIC, operators
from ascquant.bench import modelled, roof
from ascquant.bench.profile import Profile, describe, profiled
from ascquant.cases.common.workload import ROUTINGS, Workload, rows_per_group
from ascquant.cli import main
from ascquant.cli.tables import show_modelled
from helpers import ROOT, assert_agrees

ADD = ROOT / "benchmarks/kernels/add.cpp"
ADD_ARGUMENTS = ["float16[32768]", "float16[32768]", "workspace[65536]", 4, 4096, 2]


def profile(*arguments):
    return CliRunner().invoke(main, ["profile", *map(str, arguments)], catch_exceptions=False)


def figures(tmp_path, *arguments):
    result = profile("--json", tmp_path / "figures.json", *arguments)
    assert result.exit_code == 0, result.output
    return result.output, json.loads((tmp_path / "figures.json").read_text())["launches"]


@pytest.mark.slow
def test_an_operator_s_figures_are_those_of_its_launch(tmp_path):
    shape = ["--rows", 64, "--columns", 512, "--groups", 4, "--routing", "skewed"]
    output, (found,) = figures(tmp_path, "grouped_quant_max", *shape, "--dtype", "float32")
    with aq.emulate() as run:
        ends = np.cumsum(rows_per_group("skewed", 64, 4))
        aq.grouped_quant_max(np.ones((64, 512), np.float32), np.ones(4, np.float32), ends)
    assert found["modelled_us"] == run.launches[0].modelled_us
    assert found["modelled_roof_us"] < found["modelled_us"]
    assert 0 < found["bytes_read"] - 64 * 512 * 4 <= 1024
    for text in "modelled, not measured", f"{found['modelled_us']:.2f} us", "share of roof", "bottleneck", "MTE3":
        assert text in output
    assert "uncalibrated" not in output
    assert all("/op_kernel/" in each["file"] for each in found["lines"] if each["file"])
    on_lines = sum(sum(each["critical_path_us"].values()) for each in found["lines"])
    assert on_lines + found["critical_path_us"]["launch"] == pytest.approx(found["modelled_us"])


@pytest.mark.slow
def test_the_310p_says_that_it_is_uncalibrated(tmp_path):
    output, (found,) = figures(tmp_path, "min_max", "--soc", "ascend310p", "--rows", 2, "--dtype", "float32")
    assert "uncalibrated" in output
    assert found["calibrated"] is False


@pytest.mark.slow
def test_a_kernel_gives_the_same_from_its_source_and_from_a_script(tmp_path):
    script = tmp_path / "twice.py"
    script.write_text(f"""
import sys, numpy as np, ascquant as aq
add = aq.emulator.build({str(ADD)!r}, "add", "ascend910b")
x, y, z = (np.zeros(32768, np.float16) for _ in range(3))
for _ in range(2):
    add(x, y, z, 4, 4096, 2, blocks=int(sys.argv[1]))
sys.exit(0)
""")
    _, direct = figures(tmp_path, ADD, *ADD_ARGUMENTS, "--blocks", 2, "--soc", "ascend910b")
    _, scripted = figures(tmp_path, script, 2, "--trace", tmp_path / "trace.json")
    assert scripted == 2 * direct

    tracks = defaultdict(list)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    names = {(event["pid"], event["tid"]): event["args"]["name"] for event in events if event["ph"] == "M"}
    for event in events:
        if event["ph"] == "X":
            tracks[event["pid"], names[event["pid"], event["tid"]]].append(event)
    assert [event["name"] for event in tracks[2, "vector"]] == ["Add"] * 8
    assert sum(event["dur"] for event in tracks[1, "MTE2"]) == pytest.approx(2 * direct[0]["busy_us"]["MTE2"], abs=0.02)
    for track in tracks.values():
        assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-9 for a, b in pairwise(track))
        assert track[-1]["ts"] + track[-1]["dur"] <= 2 * direct[0]["modelled_us"] + 0.001


LINES = """#include "kernel_operator.h"
using namespace AscendC;
__simd_vf__ inline void Divide(__ubuf__ float* at)
{
    Reg::RegTensor<float> x, y;
    Reg::MaskReg all = Reg::CreateMask<float>();
    for (uint16_t i = 0; i < 256; ++i) {
        Reg::LoadAlign(x, at + 64 * i);
        Reg::Div(y, x, x, all);  // inside
        Reg::StoreAlign(at + 64 * i, y, all);
    }
}
extern "C" __global__ __aicore__ void lines(GM_ADDR gm, float x)
{
    LocalTensor<float> a(TPosition::VECCALC, 0, 16384), b(TPosition::VECCALC, 65536, 16384);
    GlobalTensor<float> from;
    from.SetGlobalBuffer((__gm__ float*)gm);
    DataCopy(a, from, 16384);  // MTE2
    PipeBarrier<PIPE_ALL>();
    asc_vf_call<Divide>((__ubuf__ float*)a.GetPhyAddr());  // call
    Tanh(b, a, 16384);  // vector
    PipeBarrier<PIPE_ALL>();
    for (int i = 0; i < 500; ++i) a(i) = x = 1 / x;  // scalar
}
"""


@pytest.mark.slow
def test_the_time_goes_to_the_kernel_s_lines(tmp_path):
    (source := tmp_path / "lines.cpp").write_text(LINES + "// \u4e0d\u662f UTF-8\n", encoding="gbk")
    number = {text.partition("// ")[2]: index for index, text in enumerate(LINES.splitlines(), 1)}
    output, (found,) = figures(tmp_path, source, "float32[16384]", 3, "--lines", 4, "--trace", tmp_path / "trace.json")
    unwatched = aq.emulator.build(source, "lines")(np.zeros(16384, np.float32), 3, blocks=1)
    assert found["critical_path_us"] == unwatched.timing.critical_path_us

    assert {each["file"] for each in found["lines"]} <= {str(source), None}
    assert [each["line"] for each in found["lines"][:4]] == [
        number[name] for name in ("scalar", "vector", "MTE2", "inside")
    ]
    for pipe in "scalar", "vector", "MTE2":
        for kind in "critical_path_us", "busy_us":
            assert sum(each[kind].get(pipe, 0) for each in found["lines"]) == pytest.approx(found[kind][pipe])
    assert f"lines.cpp:{number['inside']}  Reg::Div(y, x, x, all);" in output
    assert found["lines"][3]["called_from"] == [f"{source}:{number['call']}"]
    assert f"{len(found['lines']) - 4} more" in output

    spans = {
        event["name"]: event.get("args") for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    }
    assert spans["DataCopy"] == {"source": f"{source}:{number['MTE2']}"}
    assert spans["vector function"] == {
        "source": f"{source}:{number['call']}",
        "costliest line": f"{source}:{number['inside']}",
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["softmax"], "neither a file nor one of"),
        (["add", "3"], "takes options"),
        (["group_quant", "--rows", 1, "--dst-type", "float32"], "dst_type"),
        ([ADD, "--soc", "ascend910b", "float16[8]"], "takes 6 arguments"),
        ([ADD, "--soc", "ascend910b", "lots"], "none of a number"),
        ([ADD, "--soc", "ascend910b", "float16[8]", *ADD_ARGUMENTS[1:]], "out_of_bounds"),
        ([ADD, "--blocks", 0], "--blocks"),
        ([ROOT / "python/ascquant/_core/errors.py"], "launches nothing"),
    ],
)
def test_bad_input_is_explained_and_leaves_the_trace_alone(tmp_path, arguments, why):
    (trace := tmp_path / "trace.json").write_text("earlier")
    result = profile(*arguments, "--trace", trace)
    assert (result.exit_code, trace.read_text()) == (2, "earlier")
    assert why in result.output


@pytest.mark.parametrize("name", profiled())
def test_every_operator_has_a_call(name):
    workload = Workload(name, 6, 16, 3, dtype=profiled()[name].usual_dtype)
    job = profiled()[name].call(workload)
    assert job.func is getattr(aq, name)
    if name not in ALGORITHMS:
        assert_agrees(name, *job.args, **job.keywords)
    assert describe(workload).startswith(f"{name} {workload.dtype}, 6 x 16")


@pytest.mark.parametrize("name", DYNAMIC)
def test_each_mode_of_a_dynamic_operator_has_a_call(name):
    cases = profiled()[name]
    for mode in cases.MODES:
        types = {"dtype": cases.usual_dtype, "dst_type": "bfloat16" if "dequant" in name else "float8_e5m2"}
        job = cases.call(Workload(name, 70, 132, 3, "half-padding", mode=mode, **types))
        assert_agrees(name, *job.args, **job.keywords)
    with pytest.raises(ValueError, match=f"the mode is 'fast'; {name} has .*{mode}"):
        cases.call(Workload(name, 70, 132, mode="fast", **types))


def test_routings():
    counts = {routing: rows_per_group(routing, 4001, 64) for routing in ROUTINGS}
    assert [each.sum() for each in counts.values()] == [4001, 4001, 4001, 4001, 2000]
    assert np.ptp(counts["even"]) == 1
    assert counts["skewed"].max() > 10 * np.median(counts["skewed"])
    assert [np.count_nonzero(counts[name]) for name in ("mostly-empty", "one-expert")] == [8, 1]


@pytest.mark.slow
@pytest.mark.parametrize("written", [16 << 20, 64 << 20])
def test_a_large_roof_is_the_launch_and_the_time_to_read(written):
    assert roof.copy_us("ascend950", 64, 32 << 20, written) == pytest.approx(4.6 + (32 << 20) / 1.63e6 + 1, rel=0.03)


@pytest.mark.slow
def test_the_table_prints_what_it_runs(capsys):
    case = next(
        case for case in modelled.cases(["grouped_quant_max"], ["ascend950"]) if case.section == "decode shapes"
    )
    (row,) = show_modelled([case])
    assert row.met == (row.modelled_us <= 1.5 * row.roof_us)
    assert f"{row.modelled_us / row.roof_us:.2f} x the copy" in (output := capsys.readouterr().out)
    assert "Modelled, not measured: ascend950" in output


@pytest.mark.slow
def test_every_target_can_be_met_and_missed(monkeypatch):
    with aq.emulate() as run:
        aq.min_max(np.ones(8, np.float32))

    def taking(us):
        timing = replace(run.launches[0].timing, critical_path_us={"launch": us})
        return Profile((replace(run.launches[0], timing=timing),), roof_us=10)

    monkeypatch.setattr(modelled, "_profile", lambda *_: taking(10))
    monkeypatch.setattr(modelled, "scalar_histogram_us", lambda *_: 100)
    for case in modelled.cases(operators(), every_shape=True):
        good = 180 if case.section == "the published Add" else 10.5
        assert [case.judge(taking(us))[2] for us in (good, 1000)] in ([True, False], [None, None])


@pytest.mark.slow
@pytest.mark.parametrize(("op", "dtype"), [("exp", "float32"), ("grouped_dequant", "int8")])
def test_an_operator_that_takes_no_bfloat16_has_a_default_of_its_own(op, dtype):
    result = profile(op, "--rows", 8, "--columns", 512, "--groups", 2)
    assert result.exit_code == 0, result.output
    assert result.output.startswith(f"{op} {dtype}, 8 x 512")
