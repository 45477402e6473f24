import re

import pytest

from helpers import ROOT, python


@pytest.mark.slow
def test_delayed_scaling_trains_and_resumes():
    result = python(ROOT / "examples/train_moe.py", "--steps", 40, "--recipe", "float8-delayed", OMP_NUM_THREADS="1")
    assert result.returncode == 0, result.stderr
    untrained, plain, quantized = map(float, re.findall(r"\d\.\d{4}", result.stdout))
    assert plain < untrained * 0.6
    assert 0 < abs(quantized / plain - 1) <= 0.015
    assert "bit for bit" in result.stdout
