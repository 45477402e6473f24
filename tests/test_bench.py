import json

import numpy as np
import torch
from click.testing import CliRunner

from ascquant.algorithms import ALGORITHMS
from ascquant.bench import BENCHMARKS
from ascquant.cli import main


def raw(results):
    results = results if isinstance(results, tuple) else [results]
    return [np.asarray(each.view(torch.uint8) if torch.is_tensor(each) else each).tobytes() for each in results]


def test_the_peers_do_the_same_job():
    for op in BENCHMARKS.keys() - ALGORITHMS.keys():
        for contest in BENCHMARKS[op](40, 64, 16):
            assert contest.peers
            for name, peer in contest.peers.items():
                assert raw(peer()) == raw(contest.ours()), name


def test_the_peers_of_the_math_functions_differ_only_in_the_last_bits():
    for op in ALGORITHMS:
        for contest in BENCHMARKS[op](40, 64, 16):
            (peer,) = contest.peers.values()
            torch.testing.assert_close(peer().clone(), contest.ours(), rtol=4 * torch.finfo(peer().dtype).eps, atol=0)


def test_the_command_reports_every_entrant(tmp_path):
    options = ["--rows=40", "--columns=64", "--groups=16", "--repeats=1", f"--json={tmp_path}/bench.json"]
    result = CliRunner().invoke(main, ["bench", *options])
    assert result.exit_code == 0, result.output
    report = json.loads((tmp_path / "bench.json").read_text())
    entrants = {name for each in report["results"] for name in each["seconds"]}
    functions = {"torch.histc", "torch.full", "torch.add", "PyTorch, eager"}
    assert entrants == {"ascquant", "PyTorch, eager loop", "torch.compile", "NumPy with en_dtypes", *functions}
    assert all(name in result.output for name in entrants)
