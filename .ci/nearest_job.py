"""Joins 20,000 queries to 2 GB of vectors: `nearest_job.py FOLDER`, as .ci/cluster submits it."""

import sys
import time
from pathlib import Path

import numpy as np
from pyspark.sql import SparkSession

QUERIES, STORED, LENGTH, K = 20_000, 650_000, 768, 10
CHECKED = 40
BLOCK = 10_000


def main(folder: Path) -> None:
    random = np.random.default_rng(14)
    queries = random.standard_normal((QUERIES, LENGTH), np.float32)
    np.save(folder / "queries.npy", queries)
    stored = np.lib.format.open_memmap(folder / "stored.npy", "w+", np.float32, (STORED, LENGTH))
    sample = queries[:: QUERIES // CHECKED].astype(np.float64)
    scores = np.empty((CHECKED, STORED))
    for start in range(0, STORED, BLOCK):
        block = stored[start : start + BLOCK]
        random.standard_normal(dtype=np.float32, out=block)
        scores[:, start : start + BLOCK] = sample @ block.T.astype(np.float64)
    stored.flush()

    with SparkSession.Builder().getOrCreate() as spark:
        for name in "queries", "stored":
            spark.read.format("tensor").load(f"{folder}/{name}.npy").createTempView(name)
        started = time.monotonic()
        pairs = spark.sql(f"""
            SELECT query.index, rank, match.index, score
            FROM tensor_nearest(
                TABLE(queries), TABLE(stored), 'tensor', k => {K}, metric => 'dot')
        """).collect()
        seconds = time.monotonic() - started

    found = np.array(sorted(pairs)).reshape(QUERIES, K, 4)[:: QUERIES // CHECKED]
    best = np.argsort(-scores, axis=1)[:, :K]
    np.testing.assert_array_equal(found[..., 2], best)
    np.testing.assert_allclose(found[..., 3], np.take_along_axis(scores, best, 1), rtol=1e-13)
    print(f"Joined {QUERIES:,} queries to {stored.nbytes / 1e9:.1f} GB in {seconds:.0f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
