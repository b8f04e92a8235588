"""Has Spark's own code turn conf/'s files into requests for clusters that no test can start."""

from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.fixture
def internal(spark):
    """Gives a Scala object by its name within org.apache.spark."""
    return lambda name: getattr(getattr(spark._jvm, f"org.apache.spark.{name}$"), "MODULE$")


@pytest.fixture
def load(spark, internal):
    def load(name):
        settings = internal("util.Utils").getPropertiesFromFile(str(ROOT / f"conf/{name}.conf"))
        conf = spark._jvm.org.apache.spark.SparkConf(False).setAll(settings)
        conf.validateSettings()
        return conf

    return load


@contextmanager
def resource_profile(spark, internal, conf):
    profiles = internal("resource.ResourceProfile")
    profiles.clearDefaultProfile()
    try:
        yield profiles.getOrCreateDefaultProfile(conf)
    finally:
        profiles.clearDefaultProfile()
        profiles.getOrCreateDefaultProfile(spark._jsc.sc().conf())


@pytest.mark.parametrize("name", ["local", "standalone", "yarn", "kubernetes"])
def test_sets_up_sql_as_session_does(spark, load, name):
    settings = {pair._1(): pair._2() for pair in load(name).getAll()}
    assert settings["spark.sql.extensions"] == spark.conf.get("spark.sql.extensions")
    # The extension fits Parquet to wide rows below any batch size, but any other setting stands.
    settings.pop("spark.sql.parquet.columnarReaderBatchSize", None)
    for keys in (settings, spark.conf.getAll):
        assert [key for key in keys if "parquet" in key] == []


@pytest.mark.parametrize("name", ["standalone", "yarn", "kubernetes"])
def test_a_task_for_each_core_shares_the_gpu(spark, internal, load, name):
    conf = load(name)
    cores = int(conf.get("spark.executor.cores"))
    with resource_profile(spark, internal, conf) as profile:
        assert profile.maxTasksPerExecutor(conf) == cores
        assert profile.getNumSlotsPerAddress("gpu", conf) == cores
    assert internal("resource.ResourceUtils").listResourceIds(conf, "spark.driver").isEmpty()


def test_yarn_is_asked_for_a_gpu_and_sent_the_script(internal, load):
    conf = load("yarn")
    helper = internal("deploy.yarn.ResourceRequestHelper")
    helper.validateResources(conf)
    asked = helper.getYarnResourcesFromSparkResources("spark.executor", conf)
    assert asked.mkString() == "yarn.io/gpu -> 1"
    script = ROOT / conf.get("spark.yarn.dist.files")
    assert script.is_file()
    assert conf.get("spark.executor.resource.gpu.discoveryScript") == f"./{script.name}"


def test_a_kubernetes_pod_has_a_gpu_and_room_beside_its_heap(spark, internal, load):
    conf = load("kubernetes")
    conf.set("spark.kubernetes.container.image", "image").set("spark.driver.host", "127.0.0.1")
    package = spark._jvm.org.apache.spark
    none = spark._jvm.scala.Option.empty()
    executor = package.deploy.k8s.KubernetesConf.createExecutorConf(conf, "1", "app", none, 0)
    with resource_profile(spark, internal, conf) as profile:
        security = spark._jsc.sc().env().securityManager()
        step = package.deploy.k8s.features.BasicExecutorFeatureStep(executor, security, profile)
        container = step.configurePod(package.deploy.k8s.SparkPod.initialPod()).container()
    limits = {name: str(amount) for name, amount in container.getResources().getLimits().items()}
    assert limits == {"nvidia.com/gpu": "1", "memory": f"{(8 + 5) * 1024}Mi"}
    environment = {variable.getName(): variable.getValue() for variable in container.getEnv()}
    assert environment["OCL_ICD_FILENAMES"] == "libnvidia-opencl.so.1"
    assert environment["NVIDIA_DRIVER_CAPABILITIES"] == "compute,utility"
