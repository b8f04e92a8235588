"""Writes files that every later release must read: make.py JAR FOLDER, such as 0.1.0.

Run it once for a release, with that release's jar. Never write a folder again.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

jar, target = sys.argv[1], Path(sys.argv[2])
target.mkdir()
spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.jars", jar)
    .config("spark.sql.extensions", "io.sparktensor.spark.TensorExtensions")
    .config("spark.tensor.device", "jvm")
    .config("spark.ui.enabled", "false")
    .getOrCreate()
)
COLUMNS = {
    "id": "id",
    "label": "IF(id = 2, NULL, concat('é', id))",
    "grid": "tensor(array(array(id, 1), array(2, -id)), 'int16')",
    "half": "tensor(array(id + 0.5, -256), 'bfloat16')",
    "mask": "tensor(array(id = 0, true, id = 2))",
    "gaps": "IF(id = 1, NULL, tensor(array(id + 0.5, -256), 'bfloat16'))",
    "ragged": "IF(id = 1, NULL, tensor(sequence(0, id), 'float32'))",
    "ragged_half": "IF(id = 0, NULL, tensor(sequence(1, id), 'bfloat16'))",
}
FILES = {
    "fixed.arrow": "id label grid mask gaps",
    "ragged.arrow": "id ragged ragged_half",
    "grid.npy": "grid",
    "arrays.npz": "id grid mask",
    "arrays.safetensors": "id grid half",
    "arrays.zarr": "id grid mask",
    "table.parquet": "id label grid gaps ragged",
}

for name, columns in FILES.items():
    format = name.split(".")[1]
    rows = spark.range(0, 3, 1, 1).selectExpr(*(f"{COLUMNS[c]} AS {c}" for c in columns.split()))
    with tempfile.TemporaryDirectory() as folder:
        if format == "parquet":
            rows.write.parquet(f"{folder}/out")
        else:
            rows.write.format("tensor").option("format", format).save(f"{folder}/out")
        if format == "zarr":
            shutil.copytree(f"{folder}/out", target / name)
            continue
        [file] = Path(folder).glob("out/part-*")
        shutil.copyfile(file, target / name)
