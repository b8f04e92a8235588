"""Turns a folder of photos into Arrow files of training images.

    spark-submit --jars spark-ext/target/spark-tensor-0.1.0.jar \\
        examples/python/prepare.py PHOTOS OUTPUT

PHOTOS holds a folder for each class, named as in ``label=cat``. The ``sparktensor`` package must be
installed on the driver; no Python runs on the executors.
"""

import argparse

import sparktensor
from pyspark.sql import SparkSession
from sparktensor import functions as T

SIDE = 128
MEAN = [123.675, 116.28, 103.53]
STD = [58.395, 57.12, 57.375]


def main() -> None:
    parser = argparse.ArgumentParser(description="Prepares photos for training.")
    parser.add_argument("photos", help="a folder of label=NAME folders")
    parser.add_argument("output", help="a new folder for the Arrow files")
    parser.add_argument("--epoch", type=int, default=0, help="another epoch draws other crops")
    options = parser.parse_args()

    spark = sparktensor.session(SparkSession.builder.appName("prepare photos"))
    photos = spark.read.format("tensor").load(options.photos)
    image = T.tensor_pad_to("tensor", [SIDE, SIDE], longer="keep")
    image = T.tensor_random_crop(image, [SIDE, SIDE], key=photos["path"], seed=options.epoch)
    image = T.tensor_random_flip(image, axis=1, p=0.5, key=photos["path"], seed=options.epoch)
    image = T.tensor_transpose(T.tensor_normalize(image, MEAN, STD), [2, 0, 1])
    photos.select("path", "label", image.alias("image")).write.format("tensor").save(options.output)

    print(f"Wrote {spark.read.format('tensor').load(options.output).count()} images")
    spark.stop()


if __name__ == "__main__":
    main()
