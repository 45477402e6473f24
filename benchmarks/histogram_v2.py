"""histc on the CPU against its target: no slower than torch.histc, in one run."""

from targets import COLUMNS, ROWS, match_peers

from ascquant.bench.histogram_v2 import contests

if __name__ == "__main__":
    match_peers(contests(ROWS, COLUMNS, 1))
