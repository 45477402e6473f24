import re
import sys
from contextlib import nullcontext

import pytest
from hypothesis import settings

import ascquant as aq
from ascquant._core.algorithms import ALGORITHMS
from ascquant._core.registry import DYNAMIC, operators
from ascquant._runtime import target
from ascquant.cases import cases_for
from ascquant.cases.common.call import Unusable
from ascquant.check.devices import open_device
from helpers import ROOT, on_npu

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

DEVICE = pytest.StashKey()


def pytest_configure(config):
    soc = config.getoption("soc")
    try:
        config.stash[DEVICE] = open_device(config.getoption("device") or ("auto" if soc else "cpu"), soc)
    except (Unusable, aq.LaunchError) as error:
        raise pytest.UsageError(str(error)) from None


def pytest_report_header(config):
    return f"device: {config.stash[DEVICE]}"


def operator_of(path):
    stem = path.stem.removeprefix("test_")
    # One file serves each of these families, whose operators run on the same SoCs.
    stem = {"precise": "exp", "dynamic": "dynamic_quant"}.get(stem, stem)
    return operators().get(stem) if path.parent == ROOT / "tests/ops" else None


def pytest_ignore_collect(collection_path, config):
    """The other tests are about the host, and import packages that a machine with an NPU need not have."""
    about_results = operator_of(collection_path) or collection_path == ROOT / "tests/contract/test_results.py"
    if config.stash[DEVICE].name != "cpu" and collection_path.is_file() and not about_results:
        return True
    return None


def pytest_collection_modifyitems(config, items):
    """Only a test that takes the fixture `device`, itself or through `api` or `cores`, is for any device."""
    if config.stash[DEVICE].name != "cpu":
        config.hook.pytest_deselected(items=[item for item in items if "device" not in item.fixturenames])
        items[:] = [item for item in items if "device" in item.fixturenames]


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """An operator's tests in contract/test_socs.py go with its own file, so that one worker compiles its kernels."""
    from xdist.scheduler import LoadFileScheduling

    class ByOperator(LoadFileScheduling):
        def _split_scope(self, nodeid):
            if found := re.match(r"tests/contract/test_socs.py::\w+\[ascend\w+-(\w+)", nodeid):
                family = "precise" if found[1] in ALGORITHMS else "dynamic" if found[1] in DYNAMIC else found[1]
                return f"tests/ops/test_{family}.py"
            return super()._split_scope(nodeid)

    return ByOperator(config, log) if config.getoption("dist") == "loadfile" else None


def pytest_runtest_setup(item):
    if (op := operator_of(item.path)) and (reason := cases_for(op.name).lacks(item.config.stash[DEVICE].soc)):
        pytest.skip(reason)


@pytest.fixture(scope="session")
def device(pytestconfig):
    """Sends the NumPy arguments of `aq.<operator>` to the chosen device."""
    device = pytestconfig.stash[DEVICE]
    with pytest.MonkeyPatch.context() as patch, aq.emulate(device.soc) if device.name == "emulator" else nullcontext():
        if device.name == "npu":
            for name in operators():
                patch.setattr(aq, name, on_npu(getattr(aq, name)))
        yield device


@pytest.fixture(scope="class", params=[1, 3, 64], ids="{}-cores".format)
def cores(request, device):
    """The CPU target has one core for each OpenMP thread."""
    if device.name == "npu":
        if request.param != 1:
            pytest.skip("an NPU's core count is fixed, so one run of these is enough")
        yield None
    elif device.name == "emulator":
        with aq.emulate(device.soc, cores=request.param):
            yield request.param
    else:
        openmp = target.cpu().library.handle
        before = openmp.omp_get_max_threads()
        openmp.omp_set_num_threads(request.param)
        assert target.describe_cpu()[1] == request.param
        yield request.param
        openmp.omp_set_num_threads(before)


@pytest.fixture(params=[aq, aq.oracle], ids=["operator", "oracle"])
def api(request, device):
    return request.param


@pytest.fixture
def npu(tmp_path):
    """The stand-in for torch_npu."""
    import npu_stand_in

    with npu_stand_in.installed(tmp_path) as devices:
        yield devices


@pytest.fixture
def nodes(npu, monkeypatch):
    """The GE nodes that the stand-in for torchair has been asked for."""
    import torch_helpers

    made = []
    monkeypatch.setitem(sys.modules, "torchair", torch_helpers.torchair(made))
    return made
