"""Through Spark Connect, queries give NumPy's answers with the planner rule on and off."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pyspark.sql import Window
from pyspark.sql import functions as F
from sparktensor import from_numpy, view
from sparktensor import functions as T

RULE = "io.sparktensor.spark.rule.TensorRule"
ROWS = np.arange(24, dtype=np.int64).reshape(6, 4)


@pytest.mark.parametrize("lifted", [True, False])
def test_answers(remote, tmp_path, lifted):
    if not lifted:
        remote.conf.set("spark.sql.optimizer.excludedRules", RULE)

    def results(query):
        rows = sorted(query.collect(), key=lambda row: row[0])
        operators = query.executionInfo.metrics._metrics
        batches = [m.value for o in operators for m in o.metrics if m.name == "jvmBatches"]
        assert (sum(batches) > 0) == lifted
        assert "row by row" not in query._explain_string()
        return [row[1] for row in rows]

    from_numpy(remote, ROWS).write.format("tensor").mode("overwrite").save(str(tmp_path))
    df = remote.read.format("tensor").load(str(tmp_path)).withColumn("odd", F.col("index") % 2)

    sums = df.groupBy("odd").agg(T.tensor_sum_agg(T.tensor_flip("tensor")).alias("sum"))
    running = T.tensor_sum_agg("tensor").over(Window.partitionBy("odd").orderBy("index"))
    joined = df.join(sums, "odd").select("index", T.tensor_sub(running, F.col("sum")))
    pairs = ROWS.reshape(3, 2, 4)
    expected = (pairs.cumsum(0) - pairs.sum(0)[:, ::-1]).reshape(6, 4)
    assert_array_equal(list(map(view, results(joined))), expected, strict=True)

    weights = np.arange(40_000).reshape(4, -1)  # large enough to be broadcast
    total = T.tensor_item(T.tensor_sum(T.tensor_matmul("tensor", weights)), "bigint")
    negated = F.udf(lambda number: -number, "bigint")
    around_udf = df.select("index", T.tensor_add("tensor", negated(total)))
    expected = ROWS - (ROWS @ weights).sum(1, keepdims=True)
    assert_array_equal(list(map(view, results(around_udf))), expected, strict=True)

    named = df.select(negated(total), F.input_file_name().endswith(".arrow"))
    assert results(named) == [True] * 6
