"""Shards and image files that we write, as tarfile and Pillow read them."""

import io
import tarfile

import numpy as np
import sparktensor
from PIL import Image
from sparktensor import functions as T

IMAGES = np.random.default_rng(0).integers(0, 256, (3, 16, 24, 3), np.uint8)


def test_tarfile_reads_a_shard(spark, tmp_path):
    rows = sparktensor.from_numpy(spark, IMAGES).coalesce(1)
    rows = rows.selectExpr("index AS key", "tensor AS png", "tensor AS npy", "index * 2 AS cls")
    rows.write.format("tensor").option("format", "webdataset").save(str(tmp_path / "out"))
    (shard,) = (tmp_path / "out").glob("*.tar")
    with tarfile.open(shard) as tar:
        members = {each.name: io.BytesIO(tar.extractfile(each).read()) for each in tar}
    assert list(members)[:4] == ["0.png", "0.npy", "0.cls", "1.png"]
    for key, image in enumerate(IMAGES):
        np.testing.assert_array_equal(Image.open(members[f"{key}.png"]), image)
        np.testing.assert_array_equal(np.load(members[f"{key}.npy"]), image)
        assert int(members[f"{key}.cls"].read()) == 2 * key


def tables(file):
    return Image.open(io.BytesIO(file)).quantization


def test_each_quality_gives_pillows_tables(spark):
    rows = sparktensor.from_numpy(spark, IMAGES[:1]).selectExpr("*", "explode(sequence(1, 100)) q")
    files = rows.selectExpr("q", "tensor_encode_image(tensor, 'jpeg', q)").collect()
    assert len(files) == 100
    for quality, file in files:
        wanted = io.BytesIO()
        Image.fromarray(IMAGES[0]).save(wanted, "JPEG", quality=quality)
        assert tables(file) == tables(wanted.getvalue()), quality


def test_the_writer_takes_a_quality_too(spark, tmp_path):
    quality = 30
    rows = sparktensor.from_numpy(spark, IMAGES[:1]).select("tensor")
    encoded = rows.select(T.tensor_encode_image("tensor", "jpeg", quality=quality)).first()[0]
    rows.write.format("tensor").options(format="jpeg", quality=quality).save(str(tmp_path / "out"))
    (file,) = (tmp_path / "out").glob("*.jpg")
    assert file.read_bytes() == encoded
