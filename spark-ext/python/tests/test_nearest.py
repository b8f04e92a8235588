"""`nearest` gives NumPy's neighbours, from a classic session and through Spark Connect."""

import numpy as np
import pytest
import sparktensor
from pyspark.sql import functions as F

VECTORS = np.random.default_rng(0).standard_normal((60, 20)).astype(np.float16)


@pytest.mark.parametrize("session", ["spark", "remote"])
def test_a_filtered_self_join(request, session):
    spark = request.getfixturevalue(session)
    rows = sparktensor.from_numpy(spark, VECTORS).withColumn("odd", F.col("index") % 2)
    wide = VECTORS.astype(np.float64)
    unit = wide / np.linalg.norm(wide, axis=1, keepdims=True)
    scores = unit @ unit.T
    numbers = np.arange(len(VECTORS))
    scores[(numbers[:, None] % 2 != numbers % 2) | np.eye(len(VECTORS), dtype=bool)] = -1
    wanted = {
        (query, match, rank): scores[query, match]
        for query in numbers
        for rank, match in enumerate(np.argsort(-scores[query])[:3], 1)
        if scores[query, match] >= 0.3
    }

    pairs = sparktensor.nearest(
        rows, rows, "tensor", k=np.int64(3), equal_on="odd", differ_on="index", threshold=0.3
    )

    found = {(p.query["index"], p.match["index"], p.rank): p.score for p in pairs.collect()}
    assert found == pytest.approx(wanted, abs=1e-14)
    assert sparktensor.nearest(rows, rows, "tensor").count() == 600


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"query_column": ["a", "b"]}, r"query_column is \['a', 'b'\]; it takes one column"),
        ({"stored_column": 5}, "stored_column is 5; .* as k="),
        ({"equal_on": ["a", "b"]}, "equal_on is .* by name"),
        ({"stored": VECTORS}, "stored is a ndarray; it must be a DataFrame"),
    ],
)
def test_a_wrong_argument_is_named(spark, wrong, message):
    rows = spark.range(1)
    with pytest.raises(TypeError, match=message):
        sparktensor.nearest(**{"queries": rows, "stored": rows, "query_column": "id", **wrong})
