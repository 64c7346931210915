import sys
from importlib import import_module
from pathlib import Path

known = sorted(file.stem.removeprefix("bench_") for file in Path(__file__).parent.glob("bench_*.py"))
for name in sys.argv[1:] or known:
    print(f"\n## {name}\n\n| Case | Palate, s | Peer | Peer, s | Peer ÷ Palate | Target | Note |")
    print("|---|--:|---|--:|--:|---|---|")
    for row in import_module(f"benchmarks.bench_{name}").rows():
        peer = f"{row.peer_seconds:.3g} | {row.peer_seconds / row.seconds:,.2f}" if row.peer_seconds else " | "
        print(f"| {row.case} | {row.seconds:.3g} | {row.peer} | {peer} | {row.target} | {row.note} |", flush=True)
