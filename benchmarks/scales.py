"""The steps around a quantizer on the CPU, against their target: no slower than PyTorch, in one run."""

from targets import COLUMNS, GROUPS, ROWS, match_peers

from ascquant.bench import BENCHMARKS

if __name__ == "__main__":
    names = "count_tokens", "grouped_amax", "scale_from_amax", "grouped_dequant"
    match_peers(contest for name in names for contest in BENCHMARKS[name](ROWS, COLUMNS, GROUPS))
