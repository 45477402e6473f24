"""Huawei's case lists, as they come and as a spreadsheet leaves them."""

import csv
import json
import math
import os
import tracemalloc
import zipfile
from importlib import import_module
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from ascquant._core.registry import operators
from ascquant.cases.common import values
from ascquant.cases.common.entry import Tensor
from ascquant.check.files import file_cases
from checking import FIXTURES, check, having, ttk, ttk_text

TTK, ATK = FIXTURES / "ttk_quant_max.csv", FIXTURES / "atk_quant_max.json"


def calls(path):
    cases = file_cases([Path(path)], operators(), "ascend950")
    return {case.name: case.build(case.generator()) for case in cases if callable(case.build)}


def test_each_row_is_one_case():
    run = check("--cases", TTK, ATK)
    assert run.code == 0
    assert [(case["name"], case["op"], case["status"], case["reason"]) for case in run.report["cases"]] == [
        *[
            (name, "grouped_quant_max", "passed", "")
            for name in ("vector", "rank_7", "nan_scale", "random_groups", "given_groups")
        ],
        ("absent", "no_such_op", "skipped", "ascquant has no operator 'no_such_op'"),
        ("GroupedQuantMax-0", "grouped_quant_max", "passed", ""),
        ("NoSuchOp-1", "no_such_op", "skipped", "ascquant has no operator 'no_such_op'"),
    ]


def test_rows_become_the_calls_that_they_describe():
    made = calls(TTK) | calls(ATK)
    inputs, options = made["rank_7"]
    assert (inputs["x"].shape, inputs["x"].dtype) == ((1, 420), ml_dtypes.bfloat16)
    assert (inputs["x"].min(), inputs["x"].max(), inputs["scale"].tolist()) == (-math.inf, math.inf, [3])
    assert options == {"dst_type": "hifloat8", "round_mode": "hybrid"}
    assert made["nan_scale"].options == {"dst_type": "float8_e4m3fn"}
    assert np.isnan(made["nan_scale"].inputs["scale"]).all()
    assert made["given_groups"].inputs["group_list"].tolist() == [7, 7, 50]
    inputs, options = made["GroupedQuantMax-0"]
    ends = inputs["group_list"]
    assert (ends.dtype, len(ends), ends[-1], ends.tolist()) == (np.int32, 5, 33, sorted(ends))
    assert options == {"dst_type": "hifloat8", "round_mode": "round"}


def atk(name, *inputs):
    """Each input is (type, name, dtype, shape, range). One without a shape is optional."""
    described = [dict(zip(("type", "name", "dtype", "shape", "range_values"), each, strict=True)) for each in inputs]
    marked = [each | {"required": each["shape"] is not None} for each in described]
    return json.dumps([{"name": name, "inputs": marked}])


def tensor(dtype, wanted, shape=(2,)):
    return "tensor", "", dtype, shape, wanted


def scalar(dtype, wanted):
    return "scalar", "", dtype, None, wanted


def api(name, shapes, attributes="", scalars=""):
    header = "api_name;tensor_view_shapes;tensor_dtypes;input_data_ranges;attributes;scalar_dtypes;scalar_data_ranges"
    return f"{header}\n{name};{shapes};half;(3,);{attributes};{scalars};(1, 1)"


def kernel(name, shapes, wanted, attributes=""):
    header = "op_name;stc_inputs;input_dtypes;input_data_ranges;attributes;output_shapes"
    return f"{header}\n{name};{shapes};('fp32',);{wanted};{attributes};ELEWISE"


def group_quant(columns, offset, dst_type):
    inputs = tensor("fp16", 3, [1, columns]), tensor("fp32", -1, [1, columns]), tensor("int32", [0, 5], [1])
    return atk("GroupQuant", *inputs, tensor("fp32", 1, offset), ("attr", "dstDtype", "int", None, dst_type))


BINS, HALF, NORMAL = ("attr", "bins", "int", None, [4, 4]), tensor("fp16", 3), {"name": "nd", "mean": [7], "std": [0]}
# fmt: off
ROWS = [
    (atk("InplaceAdds", HALF, scalar("int8", -2), scalar("fp32", [1])), "add float16 [3.0, 3.0] float16 -2.0"),
    (atk("AddV3", scalar("fp64", 1), tensor("fp64", NORMAL)), "add float64 1.0 float64 [7.0, 7.0]"),
    (atk("torch.Tensor.log2_", tensor("fp32", ["inf"])), "log2 float32 [inf, inf]"),
    (atk("DivMod", HALF, HALF, ("attr", "mode", "int", None, 0)), "div float16 [3.0, 3.0] float16 [3.0, 3.0]"),
    (atk("Cast", tensor("bool", True), ("attr", "dtype", "int", None, 11)), "cast bool [True, True] bool float64"),
    (atk("Cast", tensor("hif8", 1), ("attr", "", "string", None, "bf16")), "cast uint8 [8, 8] hifloat8 bfloat16"),
    (atk("InplaceFillScalar", tensor("int8", 0, [5, 3]), scalar("fp32", 2.5)), "fill int64 [5, 3] int8 2 int8"),
    (atk("Histc", tensor("fp16", ["null"]), BINS, scalar("fp32", -1), scalar("fp32", 2)),
        "histogram_v2 float16 [] float16 -1.0 float16 2.0 int32 4"),
    (atk("torch.histc", tensor("int8", "[ 5, 9 ]"), BINS), "histogram_v2 int8 [5, 9] int8 5 int8 9 int32 4"),
    (group_quant(1, [1], 2), "group_quant float16 [[3.0]] float32 [[-1.0]] int32 [1] float32 [1.0] int8"),
    (group_quant(2, None, 29), "group_quant float16 [[3.0, 3.0]] float32 [[-1.0, -1.0]] int32 [1] int4"),
    (api("aclnnAdd", "((2,), (1,), (2,))", scalars="('float32',)"), "add float16 [3.0, 3.0] float16 [3.0]"),
    (api("aclnnInplaceFillTensor", "((4,), ())", "{'value': 1.5}"), "fill int64 [4] float16 1.5 float16"),
    (api("torch.div", "(2,)", "{'other': 2, 'rounding_mode': None}"), "div float16 [3.0, 3.0] float16 2.0"),
    (kernel("real_div", "((1,), ())", "((-0,), (float('-inf'), -inf))"), "div float32 [-0.0] float32 -inf"),
    (kernel("exp", "(2,)", "(None, -3)", "{'base': -1.0, 'scale': 1, 'shift': 0}"), "exp float32 [-3.0, -2.0]"),
    (atk("Add", HALF, HALF, scalar("fp16", [0, 1])), "its alpha is not 1, and ascquant's add has no alpha"),
    (atk("Add", HALF, tensor("complex32", 1, [])), "add is not registered for inputs of float16, complex32"),
    (atk("Divs", tensor("int32", 1), scalar("fp32", 2)), "x1 has dtype int32"),
    (atk("Sqrt", tensor("float6_e2m3", 1)), "no operator takes the dtype float6_e2m3"),
    (group_quant(7, None, 29), "must be a multiple of 2"),
    (group_quant(8, [1], 3), "dst_type is 'int32'"),
    (kernel("log", "(2,)", "", "{'base': 2.0}"), "its base is not -1, and ascquant's log has no base"),
    (kernel("inplace_add", "unread", ""), "ascquant has no operator 'inplace_add'"),
]
# fmt: on


@pytest.mark.parametrize(("text", "meaning"), ROWS, ids=range(len(ROWS)))
def test_a_row_under_another_name_is_this_call_or_is_skipped(text, meaning):
    Path("list").write_text(text)
    ((name, case),) = check("--cases", "list").cases.items()
    assert case["status"] != "failed"
    if case["status"] == "skipped":
        assert meaning in case["reason"]
        return
    inputs, options = calls("list")[name]
    shown = [f"{x.dtype} {(np.sort(x) if x.ndim and port == 'x' else x).tolist()}" for port, x in inputs.items()]
    assert " ".join([case["op"], *shown, *map(str, options.values())]) == meaning


def test_repeated_names_stay_apart():
    run = check("--cases", ttk({}, {}), "--cases", "list.csv")
    assert having(run, "passed") == ["plain", "plain #2", "plain #3", "plain #4"]


PLAIN = ttk_text()
HEADER, BODY = PLAIN.splitlines(keepends=True)
SAVED = {
    "bom": PLAIN.encode("utf-8-sig"),
    "lf": PLAIN.replace("\r\n", "\n").encode(),
    "cr": PLAIN.replace("\r\n", "\r").encode(),
    "semicolons": ttk_text(delimiter=";").encode(),
    "sep-line": b"sep=;\r\n" + ttk_text(delimiter=";").encode(),
    "tabs": ttk_text(delimiter="\t").encode(),
    "all-quoted": ttk_text(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "title": f'"Cases, for QuantMax",,\r\n,,\r\n{PLAIN}'.encode(),
    "empty-rows": f"{HEADER},,,,\r\n\r\n{BODY},,,,,,,,\r\n".encode(),
    "empty-columns": f",{HEADER.strip()},,\r\n,{BODY.strip()},,".encode(),
    "pasted-header": (PLAIN + HEADER).encode(),
    "retyped-header": (HEADER.upper().replace("_", " ").replace(",", " , ") + BODY).encode(),
    "capital-true": PLAIN.replace("True", "TRUE").encode(),
    "gbk-remark": f"{HEADER.strip()},remark\r\n{BODY.strip()},\u7cbe\u5ea6\u6d4b\u8bd5\r\n".encode("gbk"),
    "curly-quotes": PLAIN.replace("'", "\u2019").encode(),
    "full-width": ttk_text({"input_shapes": "\uff08(9\uff0c\u00a0131), (1,))"}).encode(),
    "break-in-cell": ttk_text({"input_shapes": " ((9, 131),\n (1,)) "}).encode(),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_spreadsheet_changes_nothing(kind):
    Path("saved.csv").write_bytes(SAVED[kind])
    (case,) = file_cases([Path("saved.csv")], ["grouped_quant_max"], "ascend950")
    inputs, options = case.build(case.generator())
    assert (case.name, options) == ("plain", {"dst_type": "float8_e4m3fn", "round_mode": "rint"})
    assert [(array.dtype, array.shape, set(array.flat)) for array in inputs.values()] == [
        (np.float16, (1, 1179), {3}),
        (np.float32, (1,), {2}),
        (np.int64, (1,), {1}),
    ]


UNREADABLE = [
    ({"input_shapes": "open('made', 'w')"}, "input_shapes is \"open('made', 'w')\", which is not a Python literal"),
    ({"attributes": "{'a': float(open('made', 'w'))}"}, "which is not a Python literal"),
    ({"input_shapes": "((9**9**9,), (1,))"}, "which is not a Python literal"),
    ({"input_shapes": "(" * 5000}, "which is not a Python literal"),
    ({"attributes": "#NAME?"}, "attributes is '#NAME?'"),
    ({"attributes": "[36]"}, "attributes is '[36]'; it must be a dict"),
    ({"input_shapes": ""}, "input_shapes is empty"),
    ({"op_name": ""}, "op_name is empty"),
    ({"op_name": "#REF!"}, "'#ref!' is not the name of an operator"),
    ({"input_shapes": "((-1, 4), (1,))"}, "the shape (-1, 4) is not a list of sizes"),
    ({"input_shapes": "((4, 4), None)"}, "it has 1 inputs, and quant_max takes x, scale"),
    ({"op_name": "grouped_quant_max"}, "it has 2 inputs, and grouped_quant_max takes x, scale, group_list"),
    ({"input_dtypes": "('float16',) * 2"}, "which is not a Python literal"),
    ({"input_dtypes": "('a', 'b', 'c')"}, "which has 3 entries for 2 inputs"),
    ({"input_dtypes": "('float7',)"}, "'float7' is not the name of a dtype"),
    ({"input_data_ranges": "(('a', 1),)"}, "the range ('a', 1) is not a list of numbers"),
    ({"output_shapes": "((1, 1179),)"}, "it expects y of shape (1, 1179), but quant_max gives (9, 131)"),
    ({"output_shapes": "(None, (2,))"}, "it expects amax of shape (2,)"),
    ({"output_shapes": "(None, None, (1,))"}, "it has 3 outputs, and grouped_quant_max gives 2"),
    ({"attributes": "{'axis': 1}"}, "the attribute 'axis', which is 1, is unknown"),
    ({"attributes": "{'scale': [1, 2]}"}, "scale is [1, 2], which is no float32 of shape (1,)"),
    ({"is_enabled": "FALSCH"}, "is_enabled is 'FALSCH'"),
]
OUTSIDE = [
    ({"input_shapes": "((1000000, 1000000000), (1,))"}, "too much for this machine's"),
    ({"input_shapes": "((4, 4), (2,))"}, "scale has shape (2,)"),
    ({"input_dtypes": "('int32', 'float32')"}, "x has dtype int32"),
    ({"attributes": "{'dst_type': 35}"}, "it expects y as float8_e4m3fn, but grouped_quant_max gives float8_e5m2"),
    ({"output_dtypes": "(None, 'float32')"}, "it expects amax as float32, but grouped_quant_max gives float16"),
    ({"attributes": "{'round_mode': 'floor'}"}, "round_mode is 'floor'"),
    ({"is_enabled": "FALSE"}, "is_enabled is false"),
    ({"manual_input_binaries": "('x.bin',)"}, "binary files"),
]


@pytest.mark.parametrize(("change", "reason"), UNREADABLE + OUTSIDE, ids=lambda value: str(value)[:50])
def test_an_unreadable_row_exits_2_and_one_outside_the_registrations_is_skipped(change, reason):
    run, unreadable = check("--cases", ttk(change | {"testcase_name": "bad"}, {})), (change, reason) in UNREADABLE
    assert (run.code, run.cases["bad"]["status"]) == ((2, "failed") if unreadable else (0, "skipped"))
    assert (having(run, "passed"), "cannot read list.csv, line 2: " in run.output) == (["plain"], unreadable)
    assert reason in run.cases["bad"]["reason"]
    assert not Path("made").exists()


@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize(
    ("op", "types", "shapes", "attributes", "dtype", "shape", "wrong"),
    [
        ("add", ["float32"] * 2, [[3, 1], [5]], {}, "float32", [3, 5], "int8"),
        ("add", ["complex32"] * 2, [[3], [3]], {}, "complex32", [3], "float16"),
        ("exp", ["float16"], [[]], {}, "float16", [1], "float32"),
        ("cast", ["int32"], [[3, 4]], {"dst_type": 29}, "int4", [-1, 4], "uint8"),
        ("cast", ["hifloat8"], [[4]], {"dst_type": 4}, "uint8", [4], "hifloat8"),
        ("fill", ["int32", "int8"], [[2], [1]], {"dims": [2, 3]}, "int8", [2, 3], "qint8"),
        ("min_max", ["int8"], [[9]], {}, "int64", [1], "int8"),
        ("histogram_v2", ["int8"] * 3, [[9], [1], [1]], {"bins": 7, "y_dtype": 3}, "int32", [7], "float32"),
    ],
)
def test_a_row_passes_only_if_it_states_the_right_output(suffix, op, types, shapes, attributes, dtype, shape, wrong):
    outputs = [(dtype, shape), (wrong, shape), (dtype, [*shape, 2]), (dtype, [*shape[:-1], 2])]
    tensors = [
        {"type": "tensor", "dtype": a, "shape": b, "range_values": 1} for a, b in zip(types, shapes, strict=True)
    ]
    inputs = tensors + [{"type": "attr", "name": name, "range_values": value} for name, value in attributes.items()]
    listed = [{"name": op, "inputs": inputs, "outputs": [{"dtype": a, "shape": b}]} for a, b in outputs]
    Path("list.json").write_text(json.dumps(listed))
    row = {"op_name": op, "input_dtypes": types, "input_shapes": shapes, "input_data_ranges": [[1, 1]]}
    ttk(*(row | {"attributes": attributes, "output_dtypes": [a], "output_shapes": [b]} for a, b in outputs))
    cases = check("--cases", f"list.{suffix}").cases.values()
    assert [(case["status"], case["reason"][:10]) for case in cases] == [
        ("passed", ""),
        ("skipped", "it expects"),
        *[("failed", "cannot rea")] * 2,
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (PLAIN.partition(',"((3, 3)')[0], "line 2: the row ends before input_data_ranges"),
        (PLAIN.replace('"', ""), "cells under 10 columns"),
        (ttk_text({"op_name": "no_such_op"}), "ascquant has no operator"),
        (atk("Exp", tensor("fp16", NORMAL | {"std": [-1]})), "is no normal distribution"),
        ("[7]", "cannot read list, entry 1: 7 is not an object with a name"),
        (atk("Exp", ("tensors", "x", "fp16", [1], 1)), "entry 1: the input 'x' has type 'tensors'"),
        (atk("Exp", tensor("fp16", NORMAL | {"name": "beta"})), "entry 1: the range {'name': 'beta'"),
    ],
    ids=range(7),
)
def test_a_run_in_which_nothing_ran_exits_2(text, reason):
    Path("list").write_text(text)
    run = check("--cases", "list")
    assert (run.code, len(run.cases), having(run, "passed")) == (2, 1, [])
    assert reason in run.output
    assert ("no case ran" if having(run, "skipped") else "could not run") in run.output


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "no line has the columns op_name"),
        ("a.csv", HEADER.encode(), "it holds no cases"),
        ("a.csv", PLAIN.encode("utf-16"), "CSV (UTF-8)"),
        ("a.csv", (PLAIN + 'b,quant_max,"((1,').encode(), "line 3 is not valid CSV"),
        ("a.csv", (HEADER.strip() + ",attributes\n" + BODY).encode(), "has the column attributes twice"),
        ("a.json", b'[{"id": 0', "not valid JSON"),
        ("a.json", b'{"id": 0}', "must be a JSON array"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_list_stops_the_run(name, content, message):
    Path(name).write_bytes(content)
    run = check("--cases", TTK, name)
    assert (run.code, run.cases) == (2, {})
    assert f"cannot read {name}: " in run.output
    assert message in run.output


def test_a_row_whose_outputs_and_comparison_would_not_fit_is_skipped(monkeypatch):
    real, memory = os.sysconf, {"SC_PHYS_PAGES": 3, "SC_PAGE_SIZE": 2 << 20}  # three times the float16 input
    monkeypatch.setattr(os, "sysconf", lambda name: memory.get(name) or real(name))
    run = check("--cases", ttk({"testcase_name": "large", "input_shapes": "((1024, 1024), (1,))"}, {}))
    assert (having(run, "skipped"), having(run, "passed")) == (["large"], ["plain"])


def test_a_workbook_is_told_from_a_saved_case():
    with zipfile.ZipFile("list.xlsx", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "")
    run = check("--cases", "list.xlsx")
    assert run.code == 2
    assert "Save a workbook as CSV" in run.output


@pytest.mark.parametrize(
    ("dtype", "wanted", "ends"),
    [
        (np.int8, (0, 604), (0, 127)),
        (np.uint8, (635, 635), (255, 255)),
        (np.int32, (-2.9, 1.9), (-2, 1)),
        (np.int64, (-math.inf, 1e30), (-(2**63), 2**63 - 1)),
        (np.bool_, (-5, 5), (False, True)),
        (np.bool_, (True, False), (False, True)),
        (np.int32, (math.nan, math.nan), (0, 0)),
        (np.float16, (-1e6, 1e6), (-65504, 65504)),
        (np.float32, (0, 1, -7), (-7, 1)),
        (np.float32, (math.inf, math.inf), (math.inf, math.inf)),
    ],
)
def test_ranges_are_truncated_and_clamped_and_their_ends_occur(dtype, wanted, ends):
    drawn = values.uniform(np.random.default_rng(0), (1000,), np.dtype(dtype), wanted)
    assert (drawn.min(), drawn.max()) == ends


def test_normal_full_and_special_ranges_have_their_spread():
    wanted = NORMAL | {"std": [2, 2]}, [-3.4e38, 3.4e38], [1, 2, math.nan]
    normal, full, special = (Tensor.read([4000], "fp32", each).draw(np.random.default_rng(0)) for each in wanted)
    assert (normal.mean(), normal.std()) == pytest.approx((7, 2), abs=0.1)
    assert ((abs(full) < 1).mean(), np.isnan(special).mean()) == pytest.approx((1 / 2, 1 / 12), abs=0.03)


def test_a_large_case_takes_little_more_than_its_arrays(monkeypatch):
    monkeypatch.setattr(values, "CHUNK", 1 << 14)
    for name in ("grouped_quant_max", "grouped_amax"):
        monkeypatch.setattr(import_module(f"ascquant.oracle.{name}"), "CHUNK", 1 << 14)
    monkeypatch.setattr("ascquant.grouped_quant_max", lambda *arguments, **options: None)
    monkeypatch.setattr("ascquant.check.saved.BUDGET", 0)
    elements = 1 << 22
    row = {"input_shapes": f"(({elements},), (1,))", "input_dtypes": "('float32',)"}
    tracemalloc.start()
    try:
        run = check("--cases", ttk(row))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert run.cases["plain"]["outputs"][0]["mismatches"] == elements
    assert peak < 7 * elements  # x, y and the oracle's y take 6 bytes
