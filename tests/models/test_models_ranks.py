"""Quantized experts under transformers' expert parallelism. Two gloo processes on loopback each run this file."""

import pytest
import torch
import torch.distributed.checkpoint as dcp
from transformers import AutoModelForCausalLM
from transformers.distributed import DistributedConfig

import ascquant as aq
from ascquant import models
from ranks import as_rank, run_ranks
from tiny_models import TOKENS, tiny


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:torch.distributed is")
@torch.no_grad()
def test_each_rank_converts_and_saves_its_own_experts(tmp_path):
    tiny("gpt_oss").save_pretrained(tmp_path)
    model = models.quantize(tiny("gpt_oss"), "w8a8")
    for logits in run_ranks(__file__, tmp_path):
        torch.testing.assert_close(logits, model(TOKENS).logits)
    saved = {name: torch.zeros_like(value) for name, value in model.state_dict().items()}
    dcp.load(saved, checkpoint_id=tmp_path / "sharded")
    torch.testing.assert_close(saved, dict(model.state_dict()), rtol=0, atol=0)


@torch.no_grad()
def one_rank(rank, folder):
    def load(**options):
        return AutoModelForCausalLM.from_pretrained(folder, distributed_config=DistributedConfig(**options))

    with pytest.raises(aq.UnsupportedError, match="is a DTensor"):
        models.quantize(load(fsdp_size=2), "w8a8")
    model = models.quantize(load(tp_size=2, ep_size=2, tp_plan={}), "w8a8")
    dcp.save(model.state_dict(), checkpoint_id=folder / "sharded")
    model.load_state_dict(model.state_dict())
    return model(TOKENS).logits


if __name__ == "__main__":
    as_rank(one_rank)
