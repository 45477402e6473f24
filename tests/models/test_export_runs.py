"""How `ascquant quantize` treats its destination, interruptions, ranks and memory."""

import os
import re
import resource
import signal
import socket
from functools import partial
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from ascquant.models.checkpoint.export import Export
from ascquant.models.checkpoint.folder import CheckpointError
from ascquant.models.checkpoint.ranks import Ranks
from checking import in_scratch_folder  # noqa: F401
from checkpoints import contents, export, in_processes, refusal, rewrite, run, saved, tensors_of, update

PARTIAL = Path("out.ascquant-partial")
UP = "model.layers.1.mlp.experts.2.up_proj.weight"


@pytest.fixture(autouse=True)
def source(in_scratch_folder):  # noqa: F811
    saved()
    rewrite(tensors_of("source"), shards=4)


def with_interruption(action, shards=2):
    """Calls `action` once, inside the shard after so many."""
    finished, waiting = [], [action]

    def advance(size):
        if len(finished) == shards and waiting:
            waiting.pop()()

    Export("source", Path("out"), "w8a8", Ranks()).run(torch.device("cpu"), finished.append, advance)


def kill_halfway():
    assert in_processes(lambda: with_interruption(lambda: os.kill(os.getpid(), signal.SIGKILL))) == [None]
    assert not Path("out").exists()
    assert not list(PARTIAL.rglob("config.json"))


def outcome(*arguments):
    result = run(*arguments)
    return result.exit_code, result.output


def assert_as_from_one_run(scheme="w8a8"):
    export(scheme, destination="expected")
    assert contents("out") == contents("expected")
    assert not PARTIAL.exists()


def test_it_resumes_after_a_kill():
    kill_halfway()
    assert re.findall(r": (\w+)", export().stderr) == ["resumed", "resumed", "written", "written"]
    assert_as_from_one_run()


def test_another_scheme_starts_again():
    kill_halfway()
    assert "Discarded 2 of an earlier run's shards" in export("fp8").stderr
    assert_as_from_one_run("fp8")


def change_the_source():
    """It keeps its size and its time of modification."""
    path = Path("source/part0.safetensors")
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(-2, os.SEEK_END)
        file.write(b"\x80\x3e")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        change_the_source,
        lambda: os.truncate(next(PARTIAL.glob("*.safetensors")), 100),
        lambda: os.truncate(next(PARTIAL.glob("*.json")), 10),
    ],
    ids=["source", "shard", "record"],
)
def test_only_what_has_changed_is_done_again(change):
    kill_halfway()
    change()
    assert export().stderr.count("resumed") == 1
    assert_as_from_one_run()


def test_a_source_that_changes_during_the_run_is_noticed():
    with pytest.raises(CheckpointError, match=r"part0\.safetensors has changed during the run"):
        with_interruption(change_the_source)
    assert not Path("out").exists()


def test_a_second_run_leaves_the_first_alone():
    messages = []
    with_interruption(lambda: messages.append(refusal("fp8")))
    assert "another run is writing" in messages[0]
    assert_as_from_one_run()


def test_a_destination_that_appears_during_the_run_stays():
    with pytest.raises(CheckpointError, match="out already exists"):
        with_interruption(lambda: Path("out").write_text("mine"))
    assert Path("out").read_text() == "mine"


@pytest.mark.parametrize("limit", [10, 50_000], ids=["a side file", "a shard"])
def test_a_full_disk_is_named(limit):
    def job():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        return outcome()

    ((code, output),) = in_processes(job)
    assert code == 2
    assert re.search(r"cannot (copy .*generation_config.json|write model-0000.*safetensors in).*too large", output)
    assert not Path("out").exists()
    export()
    assert_as_from_one_run()


@pytest.mark.parametrize(
    ("destination", "message"),
    [
        ("source", "already exists"),
        ("link", "already exists"),
        (".", "already exists"),
        ("file", "already exists"),
        ("loop", "already exists"),
        ("source/new/deeper", "inside the source"),
        ("link/new", "inside the source"),
        ("source/empty", "inside the source"),
        ("dangling", "inside the source"),
        ("file/new", "cannot write"),
        ("trap", "trap.ascquant-partial is a link"),
    ],
)
def test_nothing_is_overwritten(destination, message):
    Path("file").write_text("mine")
    Path("source/empty").mkdir()
    for name, target in ("link", "source"), ("trap.ascquant-partial", "source"), ("dangling", "source/new"):
        Path(name).symlink_to(target)
    before = contents("."), sorted(Path().rglob("*"))
    Path("loop").symlink_to("loop")
    assert message in refusal(destination=destination)
    Path("loop").unlink()
    assert (contents("."), sorted(Path().rglob("*"))) == before


def test_the_source_is_not_taken_for_an_earlier_run():
    Path("source").rename(PARTIAL)
    assert "the source is inside" in refusal(source=PARTIAL)
    assert (PARTIAL / "config.json").exists()


def test_an_empty_folder_is_filled_and_stays_private():
    Path("real").mkdir(0o700)
    Path("out").symlink_to("real")
    export()
    assert Path("real").stat().st_mode & 0o777 == 0o700
    assert_as_from_one_run()


def on_ranks(*schemes):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]

    def job(rank):
        variables = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": len(schemes), "MASTER_PORT": port}
        os.environ.update({name: str(value) for name, value in variables.items()})
        os.environ.update(MASTER_ADDR="127.0.0.1", GLOO_SOCKET_IFNAME="lo")
        return outcome(schemes[rank])

    return in_processes(*(partial(job, rank) for rank in range(len(schemes))))


def test_ranks_share_the_shards():
    results = on_ranks("w8a8", "w8a8", "w8a8")
    assert [(code, text.count(": written"), "Wrote out" in text) for code, text in results] == [
        (0, 2, True),
        (0, 1, False),
        (0, 1, False),
    ]
    assert_as_from_one_run()


def test_ranks_must_agree():
    assert [(code, "do not all have the same" in text) for code, text in on_ranks("w8a8", "fp8")] == [(2, True)] * 2


@pytest.mark.parametrize("failing", [0, 1])
def test_one_ranks_failure_stops_the_other(failing):
    tensors = tensors_of("source")
    name = sorted(tensors)[2 + failing]
    rewrite(tensors | {name: tensors[name] * torch.nan}, shards=4)
    results = on_ranks("w8a8", "w8a8")
    assert [code for code, _ in results] == [2, 2]
    assert f"{name} in source/part" in results[failing][1]
    assert "another rank has failed" in results[1 - failing][1]
    assert not Path("out").exists()


def test_memory_stays_under_three_shards_when_one_tensor_grows_fourfold():
    blocks = torch.full((32, 1024, 32, 16), 0x21, dtype=torch.uint8)
    scales = torch.full(blocks.shape[:-1], 127, dtype=torch.uint8)
    save_file({"experts.down_proj_blocks": blocks, "experts.down_proj_scales": scales}, "source/model.safetensors")
    update("source/config.json", quantization_config={"quant_method": "mxfp4"})

    def peak():
        return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024

    def job():
        export("bfloat16", destination="warm")  # the libraries' own pages are read in
        Path("/proc/self/clear_refs").write_text("5")
        before = peak()
        export("bfloat16")
        return peak() - before

    shard = Path("source/model.safetensors").stat().st_size
    assert in_processes(job)[0] < 3 * shard < Path("out/model.safetensors").stat().st_size
