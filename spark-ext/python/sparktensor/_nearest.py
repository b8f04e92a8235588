"""The exact nearest neighbours between two DataFrames."""

import operator
import uuid
from typing import Any, Literal

from pyspark.sql import DataFrame

from sparktensor._names import quoted
from sparktensor._session import _is_connect, install


def nearest(
    queries: DataFrame,
    stored: DataFrame,
    query_column: str,
    stored_column: str | None = None,
    k: int = 10,
    metric: Literal["cosine", "dot", "l2", "hamming"] = "cosine",
    *,
    equal_on: str | None = None,
    differ_on: str | None = None,
    threshold: float | None = None,
) -> DataFrame:
    """Gives the exact `k` nearest stored rows of each query row.

    The result has `query` and `match` (each side's whole row), `score` and `rank` (from 1). The two
    columns hold tensors or arrays, and rows whose vector is NULL are left out.

    A match has its query's value in the column `equal_on`, and another value in `differ_on`, which
    in a self-join leaves out each row's own match. `threshold` is the least similarity, or the
    largest distance, of a match.
    """
    for name, side in ("queries", queries), ("stored", stored):
        if not hasattr(side, "sparkSession"):
            raise TypeError(f"nearest: {name} is a {type(side).__name__}; it must be a DataFrame")
    columns = {
        "query_column": query_column,
        "stored_column": stored_column,
        "equal_on": equal_on,
        "differ_on": differ_on,
    }
    for name, column in columns.items():
        if not isinstance(column, str) and (column is not None or name == "query_column"):
            raise TypeError(
                f"nearest: {name} is {column!r}; it takes one column, by name. "
                "Add an expression with withColumn first, and give the number of matches as k="
            )
    spark = queries.sparkSession
    install(spark)
    k = operator.index(k)
    threshold = None if threshold is None else float(threshold)
    vectors = quoted(queries, query_column), quoted(stored, stored_column or query_column)
    settings = [*vectors, k, metric]
    equal_on = equal_on and quoted(queries, equal_on)
    differ_on = differ_on and quoted(queries, differ_on)
    if _is_connect(spark):
        # The server reads these views at each action, so they last as long as the session.
        names = [f"nearest_{uuid.uuid4().hex}" for _ in range(2)]
        queries.createTempView(names[0])
        stored.createTempView(names[1])
        values = [*settings, equal_on, differ_on, threshold]
        # Spark 4.1's server loses the order of so many unnamed parameters.
        arguments = {f"p{number}": value for number, value in enumerate(values)}
        given = [*(f"TABLE({name})" for name in names), *(f":{name}" for name in arguments)]
        return spark.sql(f"SELECT * FROM tensor_nearest({', '.join(given)})", arguments)
    jvm: Any = spark._jvm
    package = jvm.io.sparktensor.spark
    narrowed = package.NearestFilter.NONE
    for name, value in ("equalOn", equal_on), ("differOn", differ_on), ("threshold", threshold):
        if value is not None:
            narrowed = getattr(narrowed, name)(value)
    return DataFrame(package.Tensors.nearest(queries._jdf, stored._jdf, *settings, narrowed), spark)
