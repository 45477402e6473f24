"""cast on the CPU against its targets: no slower than any peer, and 1.5 times as fast to FP8, in one run."""

from targets import COLUMNS, ROWS, match_peers

from ascquant.bench.cast import contests

if __name__ == "__main__":
    match_peers(contests(ROWS, COLUMNS, 1), lambda name: 1.5 if " to float8" in name else 1)
