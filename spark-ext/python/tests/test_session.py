"""Starting a session needs a JVM of its own, so most of these run a script."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pyspark
import pytest
import sparktensor

MODEL = Path(__file__).resolve().parents[3] / "examples" / "data" / "digits.onnx"
PRELUDE = """
import sys
from pyspark.sql import SparkSession
import sparktensor
from sparktensor import functions as T

def check(spark):
    df = spark.read.format("tensor").load("rows.npy")
    df = df.select(T.tensor_sum(T.tensor_mul("tensor", 2)).alias("tensor"))
    assert "TensorExec" in df._jdf.queryExecution().executedPlan().toString()
    assert sorted(sparktensor.to_numpy(df)) == [6, 24]
    assert sparktensor.device(spark).startswith("JVM")
"""


@pytest.fixture
def run(tmp_path):
    np.save(tmp_path / "rows.npy", np.arange(6).reshape(2, 3))

    def run(script, defaults=""):
        (tmp_path / "spark-defaults.conf").write_text(
            f"spark.ui.enabled false\nspark.tensor.device jvm\n{defaults}"
        )
        environment = os.environ | {
            "PYTHONPATH": str(Path(sparktensor.__file__).parents[1]),
            "SPARK_CONF_DIR": str(tmp_path),
            "SPARK_LOCAL_IP": "127.0.0.1",
            # What local-cluster needs to start its executors.
            "SPARK_HOME": str(Path(pyspark.__file__).parent),
            "SPARK_SCALA_VERSION": "2.12" if pyspark.__version__ < "4" else "2.13",
        }
        command = [sys.executable, "-c", PRELUDE + script]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=200)

    return run


def test_session_keeps_other_jars_and_extensions(run, tmp_path):
    for name in ("default", "built"):
        with zipfile.ZipFile(tmp_path / f"{name}.jar", "w") as jar:
            jar.writestr(name, "")
    # Spark only warns about an extension that it cannot find.
    run(
        """
builder = SparkSession.builder.master("local[1]").config("spark.sql.extensions", "a.Built")
spark = sparktensor.session(builder.config("spark.jars", "built.jar"))
assert spark.conf.get("spark.sql.extensions").split(",")[:2] == ["a.Default", "a.Built"]
jars = spark._jsc.sc().listJars().mkString()
assert all(name in jars for name in ("default.jar", "built.jar", "spark-tensor")), jars
assert spark._jvm.Thread.currentThread().getContextClassLoader().getResource("built")
assert builder._options["spark.jars"] == "built.jar"
check(spark.newSession())
""",
        defaults="spark.jars default.jar\nspark.sql.extensions a.Default",
    )


def test_session_brings_the_plugin_to_a_cluster_and_keeps_others(run):
    run(
        """
spark = sparktensor.session(SparkSession.builder.master("local-cluster[1,1,1024]"))
plugins = spark.conf.get("spark.plugins").split(",")
assert plugins == ["org.apache.spark.deploy.DriverTimeoutPlugin", sparktensor._session._PLUGIN]
check(spark)
spark.stop()
""",
        defaults="spark.plugins org.apache.spark.deploy.DriverTimeoutPlugin",
    )


def test_install_brings_the_jar_to_a_running_cluster(run):
    run(
        """
spark = SparkSession.builder.master("local-cluster[1,1,1024]").getOrCreate()
assert spark.range(3).count() == 3
sparktensor.install(spark)
check(spark)
assert sparktensor.session() is spark
check(spark)
spark.stop()
"""
    )


@pytest.mark.parametrize(
    ("jar", "running", "message"),
    [
        ("spark-tensor-0.1.0.jar", "3.5.5", r"for Spark 4.1, but PySpark is 3.5.5.*_SPARK=3.5 "),
        ("spark-tensor-0.1.0-spark3.5.jar", "4.1.2", r"for Spark 3.5, but .*4.1.2.*_SPARK=4.1 "),
        ("spark-tensor-0.1.0.jar", "3.4.4", r"3.4.4; there are builds only for 3.5, 4.0, 4.1"),
    ],
)
def test_the_jar_of_another_spark_is_refused(monkeypatch, jar, running, message):
    monkeypatch.setattr(pyspark, "__version__", running)
    monkeypatch.setattr("sparktensor._versions.SPARK", running[:3])
    monkeypatch.setattr("sparktensor._session.jar_path", lambda: f"/my-spark/{jar}")
    with pytest.raises(RuntimeError, match=message):
        sparktensor.session(pyspark.sql.SparkSession.builder.config("spark.remote", "local"))


def test_session_returns_the_one_that_runs(spark):
    assert sparktensor.session() is spark


def test_a_driver_that_cannot_load_the_jar_names_the_fix(spark):
    thread = spark._jvm.Thread.currentThread()
    loader = thread.getContextClassLoader()
    thread.setContextClassLoader(spark._jvm.ClassLoader.getSystemClassLoader())
    try:
        with pytest.raises(
            RuntimeError, match="start Spark with --jars .*spark-tensor.*Extensions"
        ):
            sparktensor.install(spark)
    finally:
        thread.setContextClassLoader(loader)


def test_session_adds_onnx_runtime(run):
    run(
        f"""
from pathlib import Path
import numpy as np

model = Path({str(MODEL)!r})
spark = sparktensor.session(SparkSession.builder.master("local[1]"), onnxruntime="cpu")
assert sparktensor.describe_model(model).splitlines()[0] == "input  ink: float32 [batch, 1, 8, 8]"
digits = np.load(model.with_name("digits.npz"))
ink = sparktensor.from_numpy(spark, digits["images"][:10, None] / 16)
for given, inputs in (model, "tensor"), (model.read_bytes(), dict(ink="tensor")):
    best = T.tensor_argmax(T.tensor_predict(given, inputs, output="logits"))
    assert sparktensor.to_numpy(ink, best).tolist() == digits["labels"][:10].tolist()
"""
    )


def test_onnx_runtime_joins_the_default_packages(tmp_path, monkeypatch):
    (tmp_path / "spark-defaults.conf").write_text("spark.jars.packages = a:b:1,\\\n  c:d:2\n")
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))

    def launch(options):
        raise SystemExit(options["spark.jars.packages"])

    monkeypatch.setattr("sparktensor._session._prepare_jvm", launch)
    with pytest.raises(SystemExit, match="^a:b:1,c:d:2,com.microsoft.onnxruntime:onnxruntime:"):
        sparktensor.session(onnxruntime="cpu")


def test_without_onnx_runtime_the_error_gives_the_line_to_add(spark):
    call = f"tensor_predict('{MODEL}', tensor_reshape(array_repeat(float(id), 64), array(1, 8, 8)))"
    with pytest.raises(Exception, match="--packages com.microsoft.onnxruntime:onnxruntime:"):
        spark.range(1).selectExpr(f"try_tensor({call})").collect()
    with pytest.raises(RuntimeError, match="restart Python"):
        sparktensor.session(onnxruntime="cpu")
