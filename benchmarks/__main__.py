"""Prints the benchmark as Markdown tables. Fails if an answer is worse than the peer's, or a row cannot run.

Some peers are in R: apt install r-cran-kohonen r-cran-cluster.
"""

import argparse
import importlib
import pkgutil
import sys

from . import rows
from .harness import run_row

HEADER = "| job | ours | peak | peer | its time | its peak | ratio | target | answers |\n" + "| --- " * 9 + "|"


def describe(row, ours, peer, verdict):
    ratio = peer.seconds / ours.seconds
    limits = [(ours.seconds, row.max_seconds, "s"), (ours.megabytes, row.max_megabytes, "MB")]
    met = ratio >= (row.target or 0) and all(used <= most for used, most, _ in limits if most)
    goals = [f"{row.target:.2g}x"] if row.target else []
    goals += [f"{most:,g} {unit}" for _, most, unit in limits if most]
    cells = [
        row.job,
        f"{ours.seconds:.3g} s",
        f"{ours.megabytes:,.0f} MB",
        row.peer_name,
        f"{peer.seconds:.3g} s",
        f"{peer.megabytes:,.0f} MB",
        f"{ratio:.3g}x",
        ", ".join(goals) + ("" if met else " **missed**"),
        verdict[1] if verdict[0] else f"**worse:** {verdict[1]}",
    ]
    return f"| {' | '.join(cells)} |"


def main():
    families = [module.name for module in pkgutil.iter_modules(rows.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only a few rows, for a quick check")
    parser.add_argument("--family", action="append", choices=families, help="only this family; may be repeated")
    parser.add_argument("--job", default="", help="only the rows whose job contains this text")
    options = parser.parse_args()
    all_good = True
    for family in options.family or families:
        module = importlib.import_module(f"{rows.__name__}.{family}")
        chosen = [row for row in module.ROWS if options.job in row.job and (row.quick or not options.quick)]
        if chosen:
            print(f"\n### {module.__doc__.splitlines()[0].rstrip('.')}\n\n{HEADER}", flush=True)
        for row in chosen:
            try:
                ours, peer, verdict = run_row(row)
            except RuntimeError as error:
                all_good = False
                print(f"| {row.job} | **not run:** {str(error).splitlines()[-1]} |", flush=True)
                continue
            all_good &= verdict[0]
            print(describe(row, ours, peer, verdict), flush=True)
    return 0 if all_good else 1


if __name__ == "__main__":
    sys.exit(main())
