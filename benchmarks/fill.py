"""fill on the CPU against its target: no slower than torch.full, in one run."""

from targets import COLUMNS, ROWS, match_peers

from ascquant.bench.fill import contests

if __name__ == "__main__":
    match_peers(contests(ROWS, COLUMNS, 1))
