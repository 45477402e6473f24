import pytest
from programs import Program


@pytest.fixture
def run(request):
    """A program with fresh inputs: see Programs."""
    return Program(*request.param)
