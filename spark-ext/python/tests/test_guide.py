"""The first jobs of the docs print what their pages show."""

import os
import re
import subprocess
import sys

import pytest
from pages import ROOT, examples, run_page

DIGITS = "examples/data/digits.npz"


def guide_block(heading, language):
    """Returns the first code block in that language after the heading."""
    guide = (ROOT / "docs/guide.md").read_text(encoding="utf-8")
    return re.search(rf"^### {heading}\n.*?^```{language}\n(.*?)^```", guide, re.S | re.M)[1]


def run_python(spark, code):
    exec(code, {})


def run_sql(spark, code):
    """Prints the rows as spark-sql does."""
    try:
        for statement in code.split(";")[:-1]:
            for row in spark.sql(statement).collect():
                print(*(str(value).replace(", ", ",") for value in row), sep="\t")
    finally:
        for view in re.findall(r"CREATE TEMPORARY VIEW (\w+)", code):
            spark.catalog.dropTempView(view)


@pytest.mark.parametrize(("language", "run"), [("Python", run_python), ("SQL", run_sql)])
def test_first_job_prints_what_the_guide_shows(spark, tmp_path, capsys, language, run):
    heading = f"In {language}"
    code = guide_block(heading, language.lower())
    code = code.replace(DIGITS, str(ROOT / DIGITS)).replace("digit-means", str(tmp_path / "means"))

    run(spark, code)

    assert capsys.readouterr().out.strip() == guide_block(heading, "text").strip()


@pytest.mark.parametrize("page", ["array.md", "nearest.md", "transforms.md", "webdataset.md"])
def test_a_page_prints_what_it_shows(spark, tmp_path, page):
    run_page(page, spark, {"shards": tmp_path / "shards"})


def test_the_first_prediction_prints_what_its_page_shows():
    """It needs a JVM of its own, which fetches ONNX Runtime."""
    code, shown = examples("models.md")[0]
    settings = {"PYTHONPATH": str(ROOT / "spark-ext/python"), "SPARK_LOCAL_IP": "127.0.0.1"}
    command = [sys.executable, "-c", code]
    printed = subprocess.check_output(command, cwd=ROOT, env=os.environ | settings, text=True)
    assert printed.strip().endswith(shown.strip())
