"""Starts the benchmark, from Python or spark-submit, with nothing installed. Try --help."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    root = Path(__file__).resolve().parents[2]
    folders = [root / "examples", root / "spark-ext" / "python"]
    if "SPARK_HOME" in os.environ:
        folders += Path(os.environ["SPARK_HOME"]).glob("python/lib/*.zip")
    sys.path[:1] = map(str, folders)

    from bench.command import main

    main()
