"""add on the CPU against its target: no slower than torch.add, in one run."""

from targets import COLUMNS, ROWS, match_peers

from ascquant.bench.add import contests

if __name__ == "__main__":
    match_peers(contests(ROWS, COLUMNS, 1))
