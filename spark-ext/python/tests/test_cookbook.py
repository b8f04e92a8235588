"""The cookbook prints what it shows, and its numbers are NumPy's, SciPy's and torchvision's."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
import sparktensor
import torchvision.transforms.v2.functional as TF
from numpy.testing import assert_allclose
from pages import ROOT, examples, read, run_page
from scipy import ndimage, signal, spatial, special
from sparktensor import functions as T
from test_transforms import RULES, chw, draw, step_seed

PAGE = "cookbook.md"
DIGITS = "examples/data/digits.npz"
IMAGES = np.load(ROOT / DIGITS)["images"]


@pytest.fixture(scope="module")
def page(spark):
    assert len(examples(PAGE)) == read(PAGE).count("```python")
    return SimpleNamespace(**run_page(PAGE, spark, {DIGITS: ROOT / DIGITS}))


def test_augmentation(page):
    for key in range(0, len(IMAGES), 20):
        x = chw(IMAGES[key, ..., None] * 15)
        x = TF.rotate(x, draw("RandomRotation", key, -15, 15, seed=1))
        box = RULES["box"](8, 8, key, step_seed("RandomResizedCrop", 1), scale=(0.7, 1.0))
        x = TF.resized_crop(x, *box, (16, 16))
        assert_allclose(page.images[key], TF.normalize(x / 255, [0.29], [0.35]), atol=1e-6)


def test_search(page):
    def embed(text):
        return page.word_vectors[[page.words.index(word) for word in text.split()]].mean(axis=0)

    for pair in page.pairs:
        query = embed(pair.query.text)
        scores = {text: 1 - spatial.distance.cosine(query, embed(text)) for text in page.titles}
        assert pair.match.text == sorted(scores, key=scores.get)[-pair.rank]
        assert_allclose(pair.score, scores[pair.match.text], atol=1e-6)


def test_spectra(page):
    hertz, power = signal.periodogram(
        page.signals, page.rate, page.window, detrend=False, scaling="spectrum"
    )
    amplitude = np.sqrt(2 * power) * (hertz > 100)
    tones = sparktensor.to_numpy(page.tones, ["hertz", "amplitude"])
    assert_allclose(tones["hertz"], hertz[amplitude.argmax(axis=1)])
    assert_allclose(tones["amplitude"], amplitude.max(axis=1))

    _, _, frames = signal.stft(page.signals, nperseg=256, noverlap=256 - 64, boundary="even")
    expected = abs(frames * signal.get_window("hann", 256).sum()) ** 2
    assert_allclose(sparktensor.to_numpy(page.pumps, page.power), expected, atol=1e-9)


def test_anomalies(page):
    z = (page.grids - np.nanmean(page.grids, axis=0)) / np.nanstd(page.grids, axis=0)
    scores = ndimage.gaussian_filter(np.nan_to_num(z), 1, axes=(1, 2))
    expected = [
        (day, pytest.approx(s.max()), list(ndimage.maximum_position(s)), (s > 2).sum())
        for day, s in enumerate(scores)
        if s.max() > 2
    ]
    assert sorted(map(tuple, page.anomalies.collect())) == expected


def test_pca(page):
    pixels = IMAGES.reshape(len(IMAGES), -1)
    assert_allclose(page.covariance, np.cov(pixels, rowvar=False), atol=1e-10)
    u, s, _ = np.linalg.svd(pixels - pixels.mean(axis=0), full_matrices=False)
    expected = (u * s)[:, :3]
    signs = np.sign(page.reduced[0] * expected[0])  # a component may point either way
    assert_allclose(page.reduced * signs, expected, atol=1e-9)


def translations(heading):
    """Returns the pairs of texts in the first two columns of the table under this heading."""
    table = re.search(rf"^\| {heading} \|.*\n\|-.*\n((?:\|.*\n)+)", read(PAGE), re.M)[1]
    pairs = []
    for line in table.splitlines():
        theirs, ours = (re.findall("`(.*?)`", cell) for cell in line.split("|")[1:3])
        assert theirs, line
        pairs += zip(theirs, ours, strict=True)
    return pairs


def edge_modes():
    return [
        (f"ndimage.gaussian_filter(x, 1, mode={a})", f"T.tensor_gaussian_blur(x, 1, mode={b})")
        for a, b in translations("`mode` in `ndimage`")
    ]


@pytest.mark.parametrize("library", ["NumPy", "SciPy", "torchvision"])
def test_both_sides_of_a_table_agree(spark, library):
    random = np.random.default_rng(0)
    is_image = library == "torchvision"
    row = random.random((6, 8, 3)) if is_image else random.normal(1, 2, (6, 8))
    if library == "NumPy":
        row[0, 0] = 2
    names = dict(
        np=np, ndimage=ndimage, signal=signal, spatial=spatial, special=special, TF=TF, T=T
    )
    names |= dict(kernel=random.random((3, 5)), matrix=random.random((2, 3)))
    pairs = translations(library) + (edge_modes() if library == "SciPy" else [])

    columns = [eval(ours, names, {"x": sparktensor.array("tensor")}) for _, ours in pairs]
    results = sparktensor.from_numpy(spark, [row]).select(*columns).first()

    for (theirs, _), result in zip(pairs, results, strict=True):
        expected = eval(theirs, names, {"x": chw(row) if is_image else row})
        expected = expected.permute(1, 2, 0).numpy() if is_image else expected
        actual = result if isinstance(result, list) else sparktensor.view(result)
        assert_allclose(actual, expected, atol=1e-12, err_msg=theirs, strict=True)
