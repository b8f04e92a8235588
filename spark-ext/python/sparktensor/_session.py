"""Gives Spark sessions the jar and the extension."""

import copy
import os
import re
from pathlib import Path
from typing import Any, Literal

from pyspark.sql import SparkSession

from sparktensor._versions import DEFAULT, SPARK, check_jar

_EXTENSION = "io.sparktensor.spark.TensorExtensions"
_PLUGIN = "io.sparktensor.spark.TensorPlugin"
_TENSORS = "io.sparktensor.spark.Tensors"
_ONNXRUNTIME = {
    "cpu": "com.microsoft.onnxruntime:onnxruntime:1.29.0",
    "gpu": "com.microsoft.onnxruntime:onnxruntime_gpu:1.29.0",
}
_SUBMIT_LOADERS = (
    "org.apache.spark.util.MutableURLClassLoader",
    "org.apache.spark.util.ChildFirstURLClassLoader",
)


def jar_path() -> str:
    """Returns the path of the jar, for `spark-submit --jars` or a cluster's libraries."""
    package = Path(__file__).resolve().parent
    target = package.parents[1] / "target"
    for folder in (package, target / f"spark-{SPARK}", target):  # installed, or in a checkout
        for jar in folder.glob("spark-tensor-*.jar"):
            return str(jar)
    profile = "" if SPARK == DEFAULT else f" -Pspark-{SPARK}"
    raise FileNotFoundError(
        f"there is no spark-tensor jar in {package}; install the sparktensor wheel,"
        f" or in a checkout run: mvn package -Dmaven.test.skip{profile}"
    )


def session(
    builder: SparkSession.Builder | None = None, *, onnxruntime: Literal["cpu", "gpu"] | None = None
) -> SparkSession:
    """Returns a session that has the tensor functions and the data source.

    Other extensions, plugins and jars stay, whether they come from `builder`, `spark-submit` or
    `spark-defaults.conf`. A session that already runs is equipped as by `install`.

    `onnxruntime` fetches that build of ONNX Runtime, which `tensor_predict` needs.
    """
    if onnxruntime is not None and onnxruntime not in _ONNXRUNTIME:
        raise ValueError(f"onnxruntime is {onnxruntime!r}; use 'cpu' or 'gpu'")
    builder = copy.copy(builder or SparkSession.builder)
    options = builder._options = dict(builder._options)
    remote = _remote(options)
    if onnxruntime:
        _extend(options, "spark.jars.packages", _default_packages(), _ONNXRUNTIME[onnxruntime])
    if remote is None:
        _prepare_jvm(options)
    elif not remote.startswith("sc://"):  # PySpark starts a Connect server of its own
        _extend(options, "spark.jars", None, _jar_uri())
        _extend(options, "spark.sql.extensions", None, _EXTENSION)
    spark = builder.getOrCreate()
    install(spark)
    if onnxruntime and remote is None and not _has_class(spark._jvm, "ai.onnxruntime.OrtSession"):
        raise RuntimeError(
            "Spark was already running, so it cannot fetch ONNX Runtime; restart Python,"
            f" or start Spark with --packages {_ONNXRUNTIME[onnxruntime]}"
        )
    return spark


def install(spark: SparkSession) -> None:
    """Equips a running session, with the same fused execution as `session` gives.

    Loads the jar if Spark lacks it. A second call changes nothing, and `newSession()` needs a call
    of its own. A Spark Connect server cannot be equipped from a client, so there this only checks.
    """
    if _is_connect(spark):
        if not spark.catalog.functionExists("tensor_from_bytes"):
            raise RuntimeError(f"the Spark Connect server lacks spark-tensor; {_fix('it')}")
        return
    jvm: Any = spark._jvm
    if not _has_jar(jvm):
        _load_jar(jvm)
        spark.sparkContext._jsc.addJar(_jar_uri())
    if _added_late(spark):
        # A session's queries see only the jars of the start and those added through that session.
        spark._jsparkSession.sessionState().resourceLoader().addJar(_jar_uri())
    getattr(jvm, _TENSORS).install(spark._jsparkSession)


def device(spark: SparkSession) -> str:
    """Names the device that the executors choose under `spark.tensor.device`. Runs a tiny job."""
    if _is_connect(spark):
        raise RuntimeError("device needs a classic session; see the metrics of TensorExec instead")
    return str(getattr(spark._jvm, _TENSORS).device(spark._jsparkSession))


def describe_model(path: str | os.PathLike[str]) -> str:
    """Returns the inputs and outputs of an ONNX model, a line for each.

    It uses the running session's file systems, and starts a plain session if there is none.
    """
    spark = SparkSession.getActiveSession() or session()
    if _is_connect(spark):
        raise RuntimeError("describe_model needs a classic session")
    install(spark)
    return str(getattr(spark._jvm, _TENSORS).describeModel(spark._jsparkSession, os.fspath(path)))


def _jar_uri() -> str:
    check_jar(jar_path())
    return Path(jar_path()).as_uri()


def _is_connect(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def _remote(options: dict[str, Any]) -> str | None:
    """Returns where `getOrCreate` would look for Spark Connect, or None for a classic session."""
    remote = options.get("spark.remote", os.environ.get("SPARK_REMOTE"))
    mode = options.get("spark.api.mode", os.environ.get("SPARK_API_MODE", ""))
    if remote is None and mode.lower() == "connect":
        return "local"
    return None if remote is None else str(remote)


def _prepare_jvm(options: dict[str, Any]) -> None:
    from pyspark import SparkConf, SparkContext  # which a Connect-only client lacks

    if SparkContext._active_spark_context is not None:
        return
    # Only the started JVM knows what spark-submit and spark-defaults.conf have set, and only
    # if the builder's lists do not replace theirs. Jars that need fetching must go to it, though.
    jars = [jar.strip() for jar in (options.get("spark.jars") or "").split(",") if jar.strip()]
    paths = [Path(jar.removeprefix("file://")) for jar in jars]
    are_local = all(path.is_file() for path in paths)
    merged = ["spark.sql.extensions", "spark.plugins", *(["spark.jars"] if are_local else [])]
    launch = [(key, value) for key, value in options.items() if key not in merged]
    SparkContext._ensure_initialized(conf=SparkConf().setAll(launch))
    started = SparkConf()
    jvm: Any = SparkContext._jvm
    if are_local:
        for path in paths:
            _add_to_driver(jvm, path.resolve().as_uri())
    if not _has_jar(jvm):
        _load_jar(jvm)
    ours = _jar_uri() if _loaded_here(jvm) else ""
    _extend(options, "spark.jars", started.get("spark.jars"), ours)
    _extend(options, "spark.sql.extensions", started.get("spark.sql.extensions"), _EXTENSION)
    # An executor that lacks a plugin's class does not start, so name it only with our own jar.
    _extend(options, "spark.plugins", started.get("spark.plugins"), _PLUGIN if ours else "")


def _default_packages() -> str:
    """Packages are fetched before there is a JVM to ask, and the builder's replace these."""
    folder = os.environ.get("SPARK_CONF_DIR") or Path(os.environ.get("SPARK_HOME", "")) / "conf"
    file = Path(folder, "spark-defaults.conf")
    text = file.read_text(encoding="utf-8").replace("\\\n", "") if file.exists() else ""
    return "".join(re.findall(r"(?m)^\s*spark\.jars\.packages[ \t=:]+(.*)", text)[-1:])


def _extend(options: dict[str, Any], key: str, inherited: str | None, ours: str) -> None:
    entries = f"{inherited or ''},{options.get(key) or ''},{ours}".split(",")
    options[key] = ",".join(dict.fromkeys(entry.strip() for entry in entries if entry.strip()))


def _has_jar(jvm: Any) -> bool:
    return _has_class(jvm, _TENSORS)


def _has_class(jvm: Any, name: str) -> bool:
    loader = jvm.Thread.currentThread().getContextClassLoader()
    return loader.getResource(name.replace(".", "/") + ".class") is not None


def _load_jar(jvm: Any) -> None:
    _add_to_driver(jvm, _jar_uri())
    jvm.System.setProperty("sparktensor.loaded", "true")


def _add_to_driver(jvm: Any, uri: str) -> None:
    """Adds a jar to the loader that holds `--jars`, which every thread of the driver sees."""
    loader = jvm.Thread.currentThread().getContextClassLoader()
    while loader is not None and loader.getClass().getName() not in _SUBMIT_LOADERS:
        loader = loader.getParent()
    if loader is None:
        raise RuntimeError(f"this driver cannot load {uri} while it runs; {_fix('Spark')}")
    loader.addURL(jvm.java.net.URL(uri))


def _loaded_here(jvm: Any) -> bool:
    """Tells whether `_load_jar` brought the jar, so that nobody else sends it to the executors."""
    return jvm.System.getProperty("sparktensor.loaded") is not None


def _added_late(spark: SparkSession) -> bool:
    if not _loaded_here(spark._jvm):
        return False
    at_start = (spark.sparkContext.getConf().get("spark.jars") or "").split(",")
    return _jar_uri() not in at_start


def _fix(server: str) -> str:
    return f"start {server} with --jars {jar_path()} --conf spark.sql.extensions={_EXTENSION}"
