"""The L2 norm of a million rows of 128 floats, without a GPU, beside Spark's own functions.

As a program, `python -m bench.norm FOLDER ROWS_IN_FILE CORES`, this times Spark 4.2's vector_norm.
"""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pyspark

from . import data, session
from .data import DataSet, Part
from .jobs import select
from .options import ROOT
from .results import Entry
from .runner import DEVICE, Expected, Runner, Way, discard, repeat, speed, timed

ROWS = 1_000_000
FORM = "arrays.parquet"
BATCHES = {"spark.sql.parquet.columnarReaderBatchSize": "1024"}
AGGREGATE = "sqrt(aggregate(vector, 0D, (total, x) -> total + x * x))"


def expected() -> Expected:
    sample = data.short_vectors()[: data.SAMPLE_ROWS].astype(np.float64)
    return Expected({"tensor": np.linalg.norm(sample, axis=1)}, 1e-5)


def way(runner: Runner, expression: str, form: str = FORM, source: str = "parquet") -> Way:
    query = select(f"double({expression})")
    settings = BATCHES | ({DEVICE: "jvm"} if "tensor_" in expression else {})
    return Way("SQL", lambda part: query(runner.read(part, form, source)), settings)


def in_spark42(source: Path, inputs: DataSet, cores: int) -> Entry:
    """`source` is a Python with PySpark 4.2, or Spark 4.2's jars for this PySpark to start."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("SPARK_H", "PYSPARK_"))}
    python, paths = source.absolute(), [str(ROOT / "examples")]
    if source.is_dir():
        python, paths, home = Path(sys.executable), sys.path, inputs.folder / "spark"
        home.mkdir()
        (home / "jars").symlink_to(source.resolve())
        (home / "bin").symlink_to(Path(os.environ.get("SPARK_HOME", pyspark.__path__[0]), "bin"))
        environment["SPARK_HOME"] = str(home)
    environment |= {"PYTHONPATH": os.pathsep.join(paths), "PYSPARK_PYTHON": str(python)}
    arguments = [inputs.whole.folder, inputs.whole.rows_in_file, cores]
    command = [str(python), "-m", "bench.norm", *map(str, arguments)]
    output = subprocess.check_output(command, env=environment, text=True, timeout=120)
    entry: Entry = json.loads(output.splitlines()[-1])
    return entry


def run(runner: Runner) -> None:
    options = runner.options
    ways = {
        "arrays": way(runner, "tensor_item(tensor_l2_norm(tensor(vector)))"),
        "npy": way(runner, "tensor_item(tensor_l2_norm(tensor))", "npy", "tensor"),
    }
    if options.peers:
        ways["aggregate"] = way(runner, AGGREGATE)
    block = data.short_vectors()
    rows = min(ROWS, options.gb * 1e9 / block[0].nbytes)
    with closing(runner.data_set(block, [FORM, "npy"], rows)) as inputs:
        for name, each in ways.items():
            runner.measure(f"norm/{name}", [each], inputs, expected())
        if (source := options.spark42) and options.peers and not options.check:
            runner.results.measure(
                "norm/vector_norm", lambda: in_spark42(source, inputs, options.cores)
            )


def time_vector_norm(whole: Part, cores: int) -> Entry:
    spark = session.builder(cores, whole.folder.parent).config(map=dict(BATCHES)).getOrCreate()
    query = select("double(vector_norm(vector, 2F))")
    sample = query(spark.read.parquet(*Part(whole.folder.parent / "sample", 1, 0).paths(FORM)))
    expected().require([row.asDict() for row in sample.collect()])
    frame = query(spark.read.parquet(*whole.paths(FORM)))
    # This JVM is fresh, so it gets a whole round to warm up.
    repeat(lambda: timed(discard, frame))
    entry = speed(whole.rows, repeat(lambda: timed(discard, frame)))
    entry |= {"way": f"Spark {spark.version}", "cores": cores, "agrees": True}
    spark.stop()
    return entry


if __name__ == "__main__":
    folder, rows_in_file, cores = sys.argv[1:]
    whole = Part(Path(folder), data.FILES, int(rows_in_file))
    print(json.dumps(time_vector_norm(whole, int(cores))))
