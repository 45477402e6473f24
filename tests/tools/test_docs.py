"""The manual against the code: its samples, signatures, commands and links."""

import ast
import doctest
import inspect
import re
import shlex
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner

import ascquant as aq
from ascquant import models, recipes
from ascquant._core.registry import operators
from ascquant.cli import main
from helpers import ROOT
from tiny_models import tiny

README, TRANSLATION = ROOT / "README.md", ROOT / "README.zh.md"
TEXTS = {page: page.read_text("utf-8") for page in [README, TRANSLATION, *sorted(ROOT.glob("docs/**/*.md"))]}
MANUAL = "\n".join(TEXTS.values())
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
MODEL = "ibm-granite/granite-3.1-1b-a400m-instruct"
# The other commands need CANN or a large model, or run the whole suite.
RUNNABLE = re.compile(r"^ascquant ((?:quantize|profile \w+\.cpp|check --cases) .*)", re.MULTILINE)


def name_of(page):
    return str(page.relative_to(ROOT))


def links(page):
    """Each relative link's file and anchor."""
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCED.sub("", TEXTS[page])):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", TEXTS[page]), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def save_tiny_model(folder):
    from tokenizers import Tokenizer
    from tokenizers.models import WordLevel
    from tokenizers.pre_tokenizers import Whitespace
    from transformers import PreTrainedTokenizerFast

    model = tiny("granitemoe", torch.bfloat16)
    model.save_pretrained(folder)
    words = Tokenizer(WordLevel({str(token): token for token in range(model.config.vocab_size)}, unk_token="9"))
    words.pre_tokenizer = Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in TEXTS if re.search("^```py|--cases tests", TEXTS[page], re.MULTILINE)], ids=name_of
)
def test_samples_run_in_order_and_print_what_they_show(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    Path("tests").symlink_to(ROOT / "tests")
    names, ran = {}, 0
    for language, code in FENCED.findall(TEXTS[page]):
        if MODEL in code and not Path(MODEL).exists():
            save_tiny_model(MODEL)  # a folder of that name is found before the hub is asked
        if language == "cpp":
            Path(code.partition("\n")[0].removeprefix("// ")).write_text(code)
        elif language == "sh":
            for command in RUNNABLE.findall(code):
                result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
                assert result.exit_code == 0, result.output
                ran += 1
        elif language == "python":
            compiled = compile(code, page.name, "exec")
            if "torchair" not in code:  # it needs CANN
                npu = request.getfixturevalue("npu") if "torch_npu" in code else None
                exec(compiled, names)
                assert npu is None or npu.launches
                ran += 1
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), 0)
            result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False)
            assert result.failed == 0
            names, ran = test.globs, ran + result.attempted
    assert ran > 0


def test_the_translation_has_the_readmes_code_links_and_figures():
    def facts(page):
        code = [(language, re.sub(r" *#.*", "", code)) for language, code in FENCED.findall(TEXTS[page])]
        numbers = set(re.findall(r"\d+(?:\.\d+)*", FENCED.sub("", TEXTS[page])))
        return code, set(links(page)) - {(README, ""), (TRANSLATION, "")}, numbers

    assert facts(TRANSLATION) == facts(README)
    assert (README, "") in links(TRANSLATION)


def test_no_block_hides_from_these_tests():
    assert {language for language, _ in FENCED.findall(MANUAL)} <= {"pycon", "python", "sh", "text", "cpp"}
    assert ">>>" not in FENCED.sub("", MANUAL)


def test_signatures_are_the_codes():
    shown = re.findall(r"^    (?:[\w, ]+ = )?(\w+\.|)(\w+)(\([^)]*\))$", MANUAL, re.MULTILINE)
    owners = {"aq.": aq, "": recipes, "module.": recipes.CurrentScaling("int8"), "calibrator.": recipes.Calibrator(1)}
    owners["models."] = models
    for owner, name, parameters in shown:
        function = owners["module."].forward if name == "module" else getattr(owners[owner], name)
        real = inspect.signature(function)
        bare = inspect.Signature([each.replace(annotation=each.empty) for each in real.parameters.values()])
        assert ast.unparse(ast.parse(f"def {name}{parameters}: ...")).startswith(f"def {name}{bare}:")
    assert {"grouped_quant_max", "grouped_dequant", "DelayedScaling", "freeze", "load"} <= {
        name for _, name, _ in shown
    }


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


CALLS = re.findall(r"^\| `(.+?)` \| `(aq\..+?)` \|", TEXTS[ROOT / "docs/reference/torch_npu.md"], re.MULTILINE)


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


@pytest.mark.parametrize("page", TEXTS, ids=name_of)
def test_links_lead_to_files_and_headings(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [(path.name, anchor) for path, anchor in links(page) if anchor and anchor not in anchors(path)] == []


def test_the_readme_lists_every_page():
    assert set(TEXTS) - {path for path, _ in links(README)} == {README}


def test_the_list_of_operators_is_whole():
    table = TEXTS[ROOT / "docs/reference/operators.md"].partition("\n## ")[0]
    assert [name for name in operators() if f"`{name}`" not in table] == []
