"""The terminal, JUnit and the HTML page."""

import os
import pty
import re
import subprocess
import sys
from datetime import datetime, timezone
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import ascquant as aq
from ascquant.npu import versions
from checking import check, flip, spoiled, ttk
from helpers import python

MARKUP = "<script>a</script>&amp;\"']]>[bold]{{ 7 * 7 }}\x1b[2J\x07\u202e\nb\u7cbe"
SHOWN = "<script>a</script>&amp;\"']]>[bold]{{ 7 * 7 }}\\x1b[2J\\x07\\u202e\\nb\u7cbe"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.elements if attribute in attributes]


def one_of_each(x, y, amax):
    if x.dtype == np.float32:
        raise aq.LaunchError("no")
    if x.dtype.name == "bfloat16":
        flip(x, y, amax)


def test_junit_tells_the_four_endings_apart():
    rows = [
        {"testcase_name": name, "input_dtypes": f"('{name}', 'float32')"} for name in ("bfloat16", "float32", "int8")
    ]
    with spoiled(one_of_each):
        run = check("--cases", ttk({}, *rows), "--junit", "new/folder/junit.xml")
    assert run.code == 1
    suite = ElementTree.parse("new/folder/junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]
    assert [(case.get("classname"), case.get("name"), case[0].tag) for case in suite[1:]] == [
        ("grouped_quant_max", "plain", "system-out"),
        ("grouped_quant_max", "bfloat16", "failure"),
        ("grouped_quant_max", "float32", "error"),
        ("grouped_quant_max", "int8", "skipped"),
    ]
    assert suite[2][0].get("message") == run.cases["bfloat16"]["reason"]
    assert run.cases["bfloat16"]["saved"] in suite[2][0].text


def test_the_page_has_the_table_and_the_plots_and_needs_nothing_else():
    with spoiled(one_of_each):
        check(
            "--html", "page.html", only=["int64-float8_e5m2-float16/rint/tails", "int64-hifloat8-bfloat16/hybrid/tails"]
        )
    page = Page("page.html")
    text = " ".join(page.text.split())
    assert "Failed cpu (ascend950): 1 passed, 1 failed, 0 skipped" in text
    assert "operatorresultbfloat16float16 grouped_quant_max float8_e5m2 1 passed hifloat8 1 of 1 failed" in text
    assert "Relative error by magnitude for grouped_quant_max to hifloat8 hybrid" in page.values("aria-label")
    assert "1 mismatches" in page.values("aria-label")
    assert all(re.fullmatch(r"[MLHVhvz\d. -]+", path) for path in page.values("d"))
    assert (set(page.values("href")), page.values("id"), page.values("src")) == ({"#failure-1"}, ["failure-1"], [])


@pytest.mark.parametrize(("recorded", "commit"), [("0123abcd-dirty\n", "0123abcd-dirty"), ("", "unknown")])
def test_every_report_says_when_and_on_what_it_ran(monkeypatch, recorded, commit):
    for name, text in (("commit.txt", recorded), ("runtime/version.info", "Version=9.1.7")):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    monkeypatch.setenv("ASCEND_HOME_PATH", ".")
    monkeypatch.setattr("ascquant.check.report.library_folder", Path)
    monkeypatch.setattr(versions, "driver", lambda: "25.5.0")
    monkeypatch.setattr(versions, "distribution", {"torch": "2.7.1"}.get)
    before = datetime.now(timezone.utc).replace(microsecond=0)
    run = check("--cases", ttk(), "--junit", "j.xml", "--html", "page.html")
    time = run.report["time"]
    assert before <= datetime.fromisoformat(time) <= datetime.now(timezone.utc)
    wanted = {"time": time, "commit": commit, "cann": "9.1.7", "driver": "25.5.0", "torch": "2.7.1"}
    assert (wanted | {"torch_npu": None}).items() <= run.report.items()
    properties = {each.get("name"): each.get("value") for each in ElementTree.parse("j.xml").iter("property")}
    assert wanted.items() <= properties.items()
    for text in (run.output, Page("page.html").text):
        assert f"commit {commit}, {time}" in text
        assert "CANN 9.1.7, driver 25.5.0, torch 2.7.1, torch_npu absent" in text


def test_a_pass_within_a_bound_is_neither_red_nor_bit_for_bit():
    run = check("--op", "exp", "--perturb", "up", "--html", "page.html", only=["float32/exp-intrinsic/tails"])
    page = Page("page.html")
    assert (run.code, {"bad", "failed"} & set(" ".join(page.values("class")).split())) == (0, set())
    for text in (run.output, page.text):
        assert ("1 passed within a bound" in text, "bit for bit" in text) == (True, False)
    assert "1 passed bit for bit" in check("--cases", ttk()).output


def test_a_page_on_which_nothing_ran_does_not_say_passed():
    check("--cases", ttk({"is_enabled": "False"}), "--html", "page.html")
    assert "<h1>Could not run</h1>" in Path("page.html").read_text()
    assert "grouped_quant_max 1 skipped" in " ".join(Page("page.html").text.split())


def test_users_text_stays_text():
    elsewhere = {"testcase_name": "other", "op_name": MARKUP, "input_dtypes": repr((MARKUP,))}
    with spoiled(flip):
        run = check("--cases", ttk({"testcase_name": MARKUP}, elsewhere), "--junit", "j.xml", "--html", "page.html")
    assert MARKUP in run.cases
    assert f"FAILED grouped_quant_max {SHOWN}\n" in run.output
    assert ElementTree.parse("j.xml").find("*/testcase").get("name") == SHOWN
    page = Page("page.html")
    assert SHOWN.replace("\\n", "\n") in page.text
    assert "script" not in [tag for tag, _ in page.elements]
    assert not set("\x1b\x07\u202e") & set(run.output + page.text + Path("j.xml").read_text("utf-8"))


def test_a_terminal_that_lacks_a_character_still_gets_the_summary():
    row = {"testcase_name": "\u7cbe", "is_enabled": "False"}
    result = python("-m", "ascquant", "check", "--cases", ttk(row, {}), PYTHONIOENCODING="latin-1")
    assert (result.returncode, result.stderr) == (0, "")
    assert "SKIPPED \\u7cbe: is_enabled is false" in result.stdout


def test_a_terminal_shows_progress():
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "ascquant", "check", "--device", "cpu", "--cases", ttk()]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.write(theirs, b".")  # so that the read returns
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert b"checking on cpu (ascend950)" in shown
    assert b"checking" not in result.stdout
