"""Each job as our query, with its input and the schema of its peers' results."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from . import data, numpy_peers, session, udfs
from .columns import TENSOR
from .numpy_peers import CROP, MEAN, NEIGHBOURS, PAD, STD

Query = Callable[[DataFrame], DataFrame]
KEYED = f"index bigint, tensor {TENSOR}"


def select(expression: str) -> Query:
    return lambda rows: rows.selectExpr("index", f"{expression} AS tensor")


def flipped_and_normalized(image: str) -> str:
    flipped = f"tensor_random_flip({image}, 1, 0.5, index)"
    return f"tensor_transpose(tensor_normalize({flipped}, array{MEAN}, array{STD}), array(2, 0, 1))"


PADDED = f"tensor_pad(tensor, array(array({PAD}, {PAD}), array({PAD}, {PAD})))"
AUGMENT = flipped_and_normalized(f"tensor_random_crop({PADDED}, array({CROP}, {CROP}), index)")


def moments(mean: str, square: str) -> Query:
    """From aggregates that give each channel's mean and mean square."""
    return lambda rows: rows.selectExpr(f"{mean} AS mean", f"{square} AS square").selectExpr(
        "tensor_to_array(mean) AS mean",
        "tensor_to_array(tensor_sqrt(tensor_sub(square, tensor_mul(mean, mean)))) AS std",
    )


def stats_by_sums(dtype: str, total: str) -> Query:
    """`total` sums one image, {}, into its channels."""
    image = f"tensor_cast(tensor, '{dtype}')"
    mean = f"tensor_div(tensor_mean_agg({total}), {numpy_peers.SIDE**2})"
    return moments(mean.format(image), mean.format(f"tensor_mul({image}, {image})"))


ROW_MEAN, ROW_VARIANCE = "tensor_mean(tensor, array(0, 1))", "tensor_var(tensor, array(0, 1))"
STATS = {
    "integer sums": stats_by_sums("int32", "tensor_sum({}, array(0, 1))"),
    "column sums": stats_by_sums(
        "float32", "tensor_sum(tensor_cast(tensor_sum({}, 0), 'float64'), 0)"
    ),
    "means and variances": moments(
        f"tensor_mean_agg({ROW_MEAN})",
        f"tensor_mean_agg(tensor_add({ROW_VARIANCE}, tensor_mul({ROW_MEAN}, {ROW_MEAN})))",
    ),
}


def finish_stats(sums: DataFrame) -> DataFrame:
    means = [F.sum(F.col("total")[channel]) / F.sum("pixels") for channel in range(3)]
    squares = [F.sum(F.col("squares")[channel]) / F.sum("pixels") for channel in range(3)]
    deviations = [F.sqrt(square - mean * mean) for mean, square in zip(means, squares)]
    return sums.select(F.array(*means).alias("mean"), F.array(*deviations).alias("std"))


@functools.cache
def stored_vectors(spark: SparkSession) -> Column:
    """What sparktensor.functions makes of a NumPy array, without that package's dependencies."""
    vectors = data.stored_vectors()
    functions = session.java(spark).io.sparktensor.spark.TensorFunctions
    no_options = session.java(spark).java.util.ArrayList().toArray()
    shape = list(vectors.shape)
    return Column(
        functions.tensor_from_bytes(vectors.tobytes(), vectors.dtype.name, shape, no_options)
    )


def search(rows: DataFrame) -> DataFrame:
    scores = F.call_function("tensor_matmul", F.col("tensor"), stored_vectors(rows.sparkSession))
    top = F.call_function("tensor_topk", scores, F.lit(NEIGHBOURS))
    return rows.select("index", top["indices"].alias("indices"), top["values"].alias("scores"))


@dataclass(frozen=True)
class Job:
    name: str
    block: Callable[[], data.Block]
    form: str
    queries: dict[str, Query]
    """Ways to write it; the fastest counts."""
    tolerance: float
    """The largest absolute difference from the expected values."""
    schema: str = KEYED
    finish: Query = lambda rows: rows
    numpy_batch_rows: int = 16
    torch_batch_rows: int = 32
    has_parquet: bool = False
    has_mapping_peer: bool = False
    library: str = "NumPy"
    """Whose peer gives the expected values."""

    def expected(self) -> dict[str, object]:
        """The sample's results, without Spark."""
        keys, sample = next(data.repeats(self.block(), data.SAMPLE_ROWS))
        if self.name == "stats":
            return {"mean": [sample.mean(axis=(0, 1, 2))], "std": [sample.std(axis=(0, 1, 2))]}
        batch: pa.RecordBatch = next(udfs.peer(self.library, self.name)([(keys, sample)]))
        return dict(batch.to_pydict())


JOBS = (
    Job(
        "augment",
        data.images,
        "npy",
        {"SQL": select(AUGMENT)},
        tolerance=1e-6,
        has_parquet=True,
        has_mapping_peer=True,
    ),
    Job(
        "stats",
        data.images,
        "npy",
        STATS,
        tolerance=1e-8,
        schema="pixels bigint, total array<double>, squares array<double>",
        finish=finish_stats,
        has_mapping_peer=True,
    ),
    Job(
        "pool",
        data.tokens,
        "npy",
        {"SQL": select("tensor_l2_normalize(tensor_mean(tensor, 0))")},
        tolerance=1e-6,
        numpy_batch_rows=8,
        torch_batch_rows=16,
        has_parquet=True,
        has_mapping_peer=True,
    ),
    Job(
        "resize",
        data.ragged_images,
        "arrow",
        {"SQL": select(f"tensor_resize(tensor, array({CROP}, {CROP}))")},
        tolerance=2,  # a level for each axis, since libraries round differently after each
        numpy_batch_rows=8,
        torch_batch_rows=16,
    ),
    Job(
        "search",
        data.queries,
        "npy",
        {"SQL": search},
        tolerance=1e-3,  # of float32 sums of 768 products, which reach 100
        schema=f"index bigint, indices {TENSOR}, scores {TENSOR}",
        numpy_batch_rows=512,
        torch_batch_rows=4096,
    ),
)
