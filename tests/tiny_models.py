"""Tiny random mixture-of-experts models from transformers."""

import torch
from transformers import AutoConfig, AutoModelForCausalLM

EXPERTS, HIDDEN, WIDTH = 4, 64, 96
COMMON = {
    "vocab_size": 128, "hidden_size": HIDDEN, "intermediate_size": WIDTH, "num_hidden_layers": 2,
    "num_attention_heads": 2, "num_key_value_heads": 2, "num_experts_per_tok": 2,
    "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": None,
}  # fmt: skip
FAMILIES = {
    "qwen3_moe": {"num_experts": EXPERTS, "moe_intermediate_size": WIDTH},
    "mixtral": {"num_local_experts": EXPERTS},
    "deepseek_v3": {
        "n_routed_experts": EXPERTS, "moe_intermediate_size": WIDTH, "first_k_dense_replace": 1, "n_group": 2,
        "topk_group": 1, "q_lora_rank": 16, "kv_lora_rank": 16, "qk_rope_head_dim": 8, "qk_nope_head_dim": 8,
        "v_head_dim": 8,
    },
    "granitemoe": {"num_local_experts": EXPERTS},
    "gpt_oss": {"num_local_experts": EXPERTS, "head_dim": 16, "swiglu_limit": 1.5},
}  # fmt: skip
TOKENS = torch.arange(3, 99, 4).view(2, 12)


def tiny(family, dtype=torch.float32, **changes):
    """Its experts' biases are not zero, and their weights are large enough for gates to reach a limit."""
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **COMMON | FAMILIES.get(family, {}) | changes)
    model = AutoModelForCausalLM.from_config(config, dtype=dtype).eval()
    for name, parameter in model.named_parameters():
        if ".experts." in name:
            torch.nn.init.normal_(parameter, std=0.01 if name.endswith("down_proj") else 0.15)
    return model
