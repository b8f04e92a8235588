"""Puts the jar into the package, and first builds it if it is missing or stale.

SPARKTENSOR_SPARK names the version of Spark to build for.
"""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

MODULES = ("kernels", "gpu-core", "spark-ext")
SPARKS = ("3.5", "4.0", "4.1", "4.2")
DEFAULT = "4.1"  # whose jar has no suffix, and needs no profile


class SparkHook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        spark = chosen_spark(self.root)
        metadata["version"] = self.config["version"] + (
            "" if spark == DEFAULT else f"+spark{spark}"
        )
        metadata["dependencies"] = [*self.config["dependencies"], f"pyspark=={spark}.*"]


class JarHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        name = f"spark-tensor-{self.metadata.version.replace('+', '-')}.jar"
        if Path(self.root, "sparktensor", name).exists():
            return  # a source distribution brings the jar along
        repository = Path(self.root).resolve().parents[1]
        spark = chosen_spark(self.root)
        profiles = [] if spark == DEFAULT else [f"spark-{spark}"]
        jar = repository.joinpath("spark-ext", "target", *profiles, name)
        if not jar.exists() or jar.stat().st_mtime < last_change(repository):
            build_jar(repository, profiles)
        if version != "editable":  # which finds the jar where Maven left it
            build_data["force_include"][str(jar)] = f"sparktensor/{name}"


def chosen_spark(root: str) -> str:
    jar = next(Path(root, "sparktensor").glob("spark-tensor-*.jar"), None)
    brought = jar and (jar.stem.removeprefix("spark-tensor").partition("-spark")[2] or DEFAULT)
    spark = os.environ.get("SPARKTENSOR_SPARK") or brought or DEFAULT
    if spark not in SPARKS:
        raise ValueError(f"SPARKTENSOR_SPARK is {spark!r}; use one of {', '.join(SPARKS)}")
    if brought and brought != spark:
        raise ValueError(
            f"this source distribution holds the jar for Spark {brought};"
            f" for {spark}, install from a checkout or a git URL"
        )
    return spark


def last_change(repository: Path) -> float:
    sources = [repository / "pom.xml"]
    for module in MODULES:
        # Folders count too: deleting a file changes only its folder.
        sources += [repository / module / "pom.xml", *(repository / module).glob("src/main/**/*")]
    return max(source.stat().st_mtime for source in sources)


def build_jar(repository: Path, profiles: list[str]) -> None:
    maven = shutil.which("mvn")
    if maven is None:
        raise RuntimeError(
            "building sparktensor from source needs JDK 17 and Maven, but mvn is not on the PATH;"
            " install them, or install a built wheel"
        )
    options = ["--batch-mode", "--quiet", "-Dmaven.test.skip=true", "-pl", "spark-ext", "-am"]
    options += [f"-P{profile}" for profile in profiles]
    subprocess.run([maven, *options, "package"], cwd=repository, check=True)
