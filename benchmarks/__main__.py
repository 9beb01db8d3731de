"""Runs every benchmark, or the named ones: python -m benchmarks [NAME...]"""

import subprocess
import sys
from pathlib import Path

here = Path(__file__).parent
names = [path.stem for path in sorted(here.glob("[a-z]*.py")) if "__main__" in path.read_text()]
for name in sys.argv[1:] or names:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
