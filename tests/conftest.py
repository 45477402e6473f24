import pytest
from hypothesis import settings

from ascquant import target

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(scope="class", params=[1, 3, 64], ids="{}-cores".format)
def cores(request):
    """The CPU target has one core for each OpenMP thread."""
    openmp = target.cpu().library.handle
    before = openmp.omp_get_max_threads()
    openmp.omp_set_num_threads(request.param)
    assert target.describe_cpu()[1] == request.param
    yield request.param
    openmp.omp_set_num_threads(before)


@pytest.fixture
def npu(tmp_path):
    """The stand-in for torch_npu."""
    import npu_stand_in

    with npu_stand_in.installed(tmp_path) as devices:
        yield devices
