"""Puts the jar into the package, and first builds it if it is missing or stale."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MODULES = ("kernels", "gpu-core", "spark-ext")


class JarHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        name = f"spark-tensor-{self.metadata.version}.jar"
        if Path(self.root, "sparktensor", name).exists():
            return  # a source distribution brings the jar along
        repository = Path(self.root).resolve().parents[1]
        jar = repository / "spark-ext" / "target" / name
        if not jar.exists() or jar.stat().st_mtime < last_change(repository):
            build_jar(repository)
        if version != "editable":  # which finds the jar where Maven left it
            build_data["force_include"][str(jar)] = f"sparktensor/{name}"


def last_change(repository: Path) -> float:
    sources = [repository / "pom.xml"]
    for module in MODULES:
        # Folders count too: deleting a file changes only its folder.
        sources += [repository / module / "pom.xml", *(repository / module).glob("src/main/**/*")]
    return max(source.stat().st_mtime for source in sources)


def build_jar(repository: Path) -> None:
    maven = shutil.which("mvn")
    if maven is None:
        raise RuntimeError(
            "building sparktensor from source needs JDK 17 and Maven, but mvn is not on the PATH;"
            " install them, or install a built wheel"
        )
    options = ["--batch-mode", "--quiet", "-Dmaven.test.skip=true", "-pl", "spark-ext", "-am"]
    subprocess.run([maven, *options, "package"], cwd=repository, check=True)
