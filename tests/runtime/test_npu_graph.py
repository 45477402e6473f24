"""How the GE converters treat options, stored types and the operator package. tests/contract has the plain node."""

import pytest
import torch

import ascquant as aq
from npu_stand_in import write_package
from torch_helpers import converted


def convert(mode="fake", device="npu", **options):
    """The names of GroupedQuantMax's results."""

    def job(x, scale, ends):
        return aq.grouped_quant_max(x, scale, ends, **options)

    arguments = [torch.ones(8, 4).half(), torch.ones(3), torch.tensor([2, 2, 8])]
    return [result.name for result in converted("grouped_quant_max", job, arguments, mode, device)]


def quant_node(mode, dst_type, list_type):
    attrs = [("round_mode", ("Str", mode)), ("dst_type", ("Int", dst_type)), ("group_list_type", ("Int", list_type))]
    return "AqGroupedQuantMax", [("x", "x"), ("scale", "scale"), ("group_list", "ends")], attrs, ["y", "amax"]


@pytest.mark.parametrize("mode", ["fake", "symbolic"])
@pytest.mark.parametrize(
    ("options", "attrs"),
    [({}, ("rint", 35, 0)), ({"dst_type": 292, "group_list_type": "counts", "padded": True}, ("rint", 36, 1))],
)
def test_fp8_is_one_node(nodes, mode, options, attrs):
    assert convert(mode, **options) == ["0:y", "0:amax"]
    assert nodes == [quant_node(*attrs)]


def test_a_hifloat8_result_is_bitcast_to_its_storage(nodes):
    assert convert(dst_type="hifloat8") == ["1:y", "0:amax"]
    assert nodes == [quant_node("round", 34, 0), ("Bitcast", [("x", "0:y")], [("type", ("DataType", 4))], ["y"])]


@pytest.mark.parametrize("mode", ["fake", "symbolic"])
def test_an_int4_result_is_bitcast_in_pairs(nodes, mode):
    arguments = [torch.ones(8, 4), torch.ones(3, 4), torch.tensor([2, 2, 8])]
    y = converted(
        "group_quant", lambda *tensors: aq.group_quant(*tensors, dst_type="int4", padded=True), arguments, mode
    )
    assert y.name == "5:y"
    assert (nodes[0][2][0], nodes[4][2]) == (("dst_type", ("Int", 29)), [("type", ("DataType", 4))])
    assert [(op_type, [source for _, source in inputs]) for op_type, inputs, _, _ in nodes[1:]] == [
        ("Shape", ["0:y"]),
        ("Div", ["1:y", [1, 2]]),
        ("Reshape", ["0:y", [-1, 2]]),
        ("Bitcast", ["3:y"]),
        ("Reshape", ["4:y", "2:y"]),
    ]


def test_mx_descales_are_bitcast_and_ports_have_their_cann_names(nodes):
    def job(x, ends):
        return aq.dynamic_mx_quant(x, ends, axis=-2, scale_rule="floor")

    y, descale = converted("dynamic_mx_quant", job, [torch.ones(8, 4), torch.tensor([2, 8])], "symbolic")
    assert (y.name, descale.name) == ("0:y", "1:y")
    attrs = {"axis": -2, "dst_type": 36, "scale_alg": 0, "group_list_type": 0}
    attrs = [(name, ("Int", value)) for name, value in attrs.items()]
    assert nodes == [
        ("AqDynamicMxQuant", [("x", "x"), ("group_index", "ends")], attrs, ["y", "mxscale"]),
        ("Bitcast", [("x", "0:mxscale")], [("type", ("DataType", 4))], ["y"]),
    ]
    nodes.clear()
    stored = [torch.ones(8, 4).to(torch.float8_e5m2), torch.ones(8, 1, 2, dtype=torch.uint8)]
    assert converted("mx_dequant", lambda y, descale: aq.mx_dequant(y, descale), stored).name == "1:x"
    assert nodes[0] == ("Bitcast", [("x", "descale")], [("type", ("DataType", 37))], ["y"])
    assert nodes[1][:2] == ("AqMxDequant", [("y", "y"), ("mxscale", "0:y"), ("group_index", None)])


@pytest.mark.parametrize(
    ("name", "options", "attrs"),
    [
        ("dynamic_block_quant", {"block": (128, 128), "power_of_two": True}, [36, 128, 128, True]),
        ("swiglu_quant", {"scaling": "block", "limit": 7, "alpha": 1.5, "bias": 1}, [2, "block", 7.0, 1.5, 1.0, 0]),
    ],
)
def test_options_become_the_attributes_that_they_stand_for(nodes, name, options, attrs):
    converted(name, lambda x: getattr(aq, name)(x, **options), [torch.ones(8, 4)])
    assert [value for _, value in nodes[0][2]] == [(type(each).__name__.title(), each) for each in attrs]


def test_an_operator_that_was_left_out_makes_no_node(npu, nodes):
    write_package(npu.package, ops=["fill"])
    with pytest.raises(aq.LaunchError, match="was built without grouped_quant_max"):
        convert()
    assert nodes == []


def test_the_package_must_fit_the_device_unless_the_graph_is_from_host_tensors(npu, nodes):
    write_package(npu.package, socs=["ascend310p"])
    with pytest.raises(aq.LaunchError, match="built for ascend310p, but the device is an ascend950"):
        convert()
    npu.device_name = "Ascend310P3"
    with pytest.raises(aq.UnsupportedError, match="ascend310p has no grouped_quant_max"):
        convert()
    assert nodes == []
    assert convert(device="cpu") == ["0:y", "0:amax"]
