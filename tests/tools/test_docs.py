"""The manual against the code: its samples, signatures, commands and links."""

import ast
import doctest
import inspect
import re

import pytest
import torch

import ascquant as aq
from ascquant import recipes
from ascquant._core.registry import operators
from ascquant.cli import main
from helpers import ROOT

TEXTS = {page: page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
MANUAL = "\n".join(TEXTS.values())
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(text, language):
    return [code for named, code in FENCED.findall(text) if named == language]


def links(page):
    """Each relative link's file and anchor."""
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCED.sub("", TEXTS[page])):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", TEXTS[page]), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in TEXTS if blocks(TEXTS[page], "pycon")], ids=lambda page: page.name)
def test_samples_print_what_they_show(page):
    samples = "\n".join(blocks(TEXTS[page], "pycon"))
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(samples, {}, page.name, str(page), 0))
    assert result.attempted > 0
    assert result.failed == 0


@pytest.mark.slow
def test_samples_for_an_npu_run_on_the_stand_in(npu):
    for sample in blocks(MANUAL, "python"):
        code = compile(sample, "sample", "exec")
        if "torchair" not in sample:  # it needs CANN
            exec(code, {})
    assert npu.launches


def test_no_block_hides_from_these_tests():
    assert {language for language, _ in FENCED.findall(MANUAL)} <= {"pycon", "python", "sh", "text", "cpp"}
    assert ">>>" not in FENCED.sub("", MANUAL)


def test_signatures_are_the_codes():
    shown = re.findall(r"^    (?:[\w, ]+ = )?(aq\.|module\.|calibrator\.|)(\w+)(\([^)]*\))$", MANUAL, re.MULTILINE)
    owners = {"aq.": aq, "": recipes, "module.": recipes.CurrentScaling("int8"), "calibrator.": recipes.Calibrator(1)}
    for owner, name, parameters in shown:
        function = owners["module."].forward if name == "module" else getattr(owners[owner], name)
        real = inspect.signature(function)
        bare = inspect.Signature([each.replace(annotation=each.empty) for each in real.parameters.values()])
        assert ast.unparse(ast.parse(f"def {name}{parameters}: ...")).startswith(f"def {name}{bare}:")
    assert {"grouped_quant_max", "grouped_dequant", "DelayedScaling", "freeze"} <= {name for _, name, _ in shown}


def test_commands_have_the_options_that_they_are_given():
    used = re.findall(r"(?:^ *|`)ascquant (\w+)( [^`#\n]*)", MANUAL, re.MULTILINE)
    options = {(command, flag) for command, rest in used for flag in re.findall(r"--[a-z-]+", rest)}
    known = {
        (name, flag)
        for name, command in main.commands.items()
        for parameter in command.params
        for flag in parameter.opts + parameter.secondary_opts
    }
    assert options
    assert options - known == set()


CALLS = re.findall(r"^\| `(.+?)` \| `(aq\..+?)` \|", TEXTS[ROOT / "docs/migration.md"], re.MULTILINE)


def test_each_replacement_runs_and_gives_what_torchs_own_call_does():
    x = torch.linspace(-2, 2, 32).reshape(4, 8)
    names = {"aq": aq, "torch": torch, "x": x, "y": x.to(torch.int8), "ids": torch.tensor([0, 0, 2]), "n": 4}
    names |= {"scale": torch.tensor([2.0, 9.0]), "scales": torch.ones(2, 8), "one": torch.tensor([3.0])}
    names |= {"ends": torch.tensor([1, 4]), "counts": torch.tensor([1, 3]), "mx": aq.dynamic_mx_quant(x)}

    def values(call):
        results = eval(call, names)
        return [each.flatten().tolist() for each in (results if isinstance(results, tuple) else [results])]

    assert CALLS
    for theirs, ours in CALLS:
        found = values(ours)
        if theirs.startswith("torch."):
            assert found == values(theirs), ours


@pytest.mark.parametrize("page", TEXTS, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [(path.name, anchor) for path, anchor in links(page) if anchor and anchor not in anchors(path)] == []


def test_the_readme_lists_every_page():
    assert set(TEXTS) - {path for path, _ in links(ROOT / "README.md")} == {ROOT / "README.md"}


def test_the_list_of_operators_is_whole():
    table = TEXTS[ROOT / "docs/operators.md"].partition("\n## ")[0]
    assert [name for name in operators() if f"`{name}`" not in table] == []
