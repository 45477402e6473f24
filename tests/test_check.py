import json

from click.testing import CliRunner

import ascquant as aq
from ascquant.cli import main


def check(tmp_path, *options):
    result = CliRunner().invoke(main, ["check", "--json", str(tmp_path / "report.json"), *options])
    return result.exit_code, json.loads((tmp_path / "report.json").read_text())


def test_every_input_type_and_mode_passes(tmp_path):
    status, report = check(tmp_path, "--op", "grouped_quant_max")
    assert (status, report["device"], report["soc"]) == (0, "cpu", "ascend950")
    assert {(case["op"], case["status"]) for case in report["cases"]} == {("grouped_quant_max", "passed")}
    assert len({case["name"] for case in report["cases"]}) == 24


def test_one_flipped_bit_fails(tmp_path, monkeypatch):
    def flipping(*arguments, real=aq.grouped_quant_max, **options):
        real(*arguments, **options)[0].view("u1")[5, 7] ^= 1

    monkeypatch.setattr(aq, "grouped_quant_max", flipping)
    status, report = check(tmp_path)
    assert status == 1
    assert all("y: 1 of 131131 differ, first at (5, 7)" in case["reason"] for case in report["cases"])


def test_an_unknown_operator_cannot_run():
    result = CliRunner().invoke(main, ["check", "--op", "nothing"])
    assert result.exit_code == 2
    assert "grouped_quant_max" in result.output
