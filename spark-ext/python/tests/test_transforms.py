"""Colours and transforms agree with torchvision, given the draws that the docs define."""

import io
import re

import numpy as np
import pytest
import sparktensor
import torch
import torchvision.transforms as tv
import torchvision.transforms.v2.functional as V
from pages import read
from PIL import Image
from pyspark.sql import functions as F
from sparktensor import functions as T
from sparktensor import transforms as S
from torchvision.transforms import functional as TF

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
EXACT = tv.InterpolationMode.NEAREST_EXACT


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", read(page), re.S | re.M)


RULES = {}
for block in python_blocks("random.md") + python_blocks("transforms.md"):
    if re.search(r"def (uniform|box|step_seed)\(", block):
        exec(block, RULES)


def step_seed(name, seed=0, number=1):
    return RULES["step_seed"](seed, name, number)


def draw(name, key, low=0, high=1, seed=0, number=1):
    u = RULES["uniform"]("tensor_random_uniform", key, step_seed(name, seed, number), 0)
    return low + (high - low) * u


def flip(x, key, seed=0, number=1):
    seed = step_seed("RandomHorizontalFlip", seed, number)
    return TF.hflip(x) if RULES["uniform"]("tensor_random_flip", key, seed, 1) < 0.5 else x


def crop(x, key, size, seed=0, **options):
    box = RULES["box"](*x.shape[1:], key, step_seed("RandomResizedCrop", seed))
    return V.resized_crop(x, *box, size, **options)


def jitter(x, key, seed, ranges):
    steps = TF.adjust_brightness, TF.adjust_contrast, TF.adjust_saturation, TF.adjust_hue
    theirs = tv.ColorJitter(*ranges)
    for number, step in enumerate(steps):
        if bounds := getattr(theirs, step.__name__.removeprefix("adjust_")):
            u = RULES["uniform"]("tensor_random_color_jitter", key, seed, number)
            x = step(x, bounds[0] + (bounds[1] - bounds[0]) * u)
    return x


def pictures(*shapes, dtype="uint8"):
    random = np.random.default_rng(5)
    if np.dtype(dtype).kind == "f":
        return [random.random(shape).astype(dtype) for shape in shapes]
    return [random.integers(0, np.iinfo(dtype).max, shape, dtype, True) for shape in shapes]


def frame(spark, images):
    rows = [(i, (x.dtype.name, list(x.shape), x.tobytes())) for i, x in enumerate(images)]
    schema = f"id long, t {sparktensor.TENSOR_TYPE}"
    return spark.createDataFrame(rows, schema).coalesce(1)


def chw(image):
    return torch.from_numpy(image.copy()).permute(2, 0, 1)


def check(spark, images, cases, atol=0.0):
    """Each case is a column, and what torchvision makes of a CHW image and its key."""
    columns = [column.alias(f"c{i}") for i, (column, _) in enumerate(cases)]
    rows = frame(spark, images).select(*columns).collect()
    for key, (image, row) in enumerate(zip(images, rows, strict=True)):
        for number, ((_, expect), cell) in enumerate(zip(cases, row)):
            expected = expect(chw(image), key)
            if isinstance(expected, torch.Tensor):
                expected = expected.permute(1, 2, 0).numpy()
            np.testing.assert_allclose(
                sparktensor.view(cell),
                expected,
                rtol=0,
                atol=atol if expected.dtype.kind == "f" else 0,
                strict=True,
                err_msg=f"case {number}, row {key}",
            )


def to_tensor(x):
    return TF.to_tensor(x.permute(1, 2, 0).numpy())


def test_colours_have_torchvisions_bits(spark):
    shapes = [(9, 11, 3), (4, 5, 1)]
    images = [x for d in ("uint8", "int16", "float16") for x in pictures(*shapes, dtype=d)]
    images += [x * 1.5 - 0.2 for x in pictures((9, 11, 3), dtype="float32")]
    images += [x // 64 * 85 for x in pictures((9, 11, 3))]  # greys, and ties between bands
    factor = F.col("id") / 5
    cases = [
        (T.tensor_adjust_brightness("t", factor), lambda x, k: TF.adjust_brightness(x, k / 5)),
        (T.tensor_adjust_saturation("t", factor), lambda x, k: TF.adjust_saturation(x, k / 5)),
        (T.tensor_adjust_hue("t", factor / 2 - 0.3), lambda x, k: TF.adjust_hue(x, k / 10 - 0.3)),
        (T.tensor_grayscale("t"), lambda x, k: TF.rgb_to_grayscale(x)),
    ]
    check(spark, images, cases)


def test_jitter_uses_the_documented_draws(spark):
    images = pictures(*[(9, 11, 3)] * 6, (4, 5, 1)) + pictures((6, 7, 3), dtype="float32")
    all_ranges = [(0.8, 0.8, 0.8, 0.2), (0, 1.5, 0, (0.1, 0.4)), ((0.5, 0.5), 0, 0.3, 0)]
    cases = [
        (T.tensor_random_color_jitter("t", "id", 7, *r), lambda x, k, r=r: jitter(x, k, 7, r))
        for r in all_ranges
    ]
    cases.append((T.tensor_random_color_jitter("t", "id"), lambda x, k: x))
    check(spark, images, cases, atol=1e-6)  # PyTorch sums the mean grey in float32


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda: T.tensor_adjust_hue("t", F.col("id") + 0.6), "factor is 0.6"),
        (lambda: T.tensor_adjust_contrast("t", float("nan")), "factor is NaN"),
        (lambda: T.tensor_random_color_jitter("t", "id", hue=0.7), "hue is 0.7"),
        (lambda: T.tensor_grayscale(T.tensor_transpose("t", [2, 0, 1])), "1 or 3 bands"),
        (lambda: S.Resize(4)(T.tensor_transpose("t", [2, 0, 1])), "its bands first"),
        (lambda: S.Resize(4)(T.tensor_reshape("t", -1)), "sparktensor.transforms: shape"),
        (lambda: S.Normalize(0.5, 0.5)("t"), "Normalize: it takes floats, not uint8"),
        (
            lambda: S.Compose([S.ToTensor(), S.Normalize(MEAN, STD)])("t"),
            "Normalize: mean has 3 values, but the image has 1 band;",
        ),
        (lambda: S.Normalize(0, STD)(np.ones((3, 3))), "Normalize: std has 3 values, .* 1 band;"),
        (lambda: S.Resize(2, max_size=3)(np.ones((1, 9))), "Resize: max_size 3 leaves nothing"),
        (lambda: S.RandomGrayscale()(np.ones((5, 5, 2)), "id"), "RandomGrayscale: .*1 or 3 bands"),
    ],
)
def test_a_bad_row_is_refused(spark, column, message):
    with pytest.raises(Exception, match=message):
        frame(spark, pictures((5, 6, 1))).select(column()).collect()


def test_sizes_and_offsets_are_torchvisions(spark):
    images = pictures(*[(n, 27 - n, 3) for n in (4, 5, 7, 9, 10, 11, 12, 13, 14, 15, 22)])
    cases = [
        (S.CenterCrop(8)("t"), lambda x, k: tv.CenterCrop(8)(x)),
        (S.CenterCrop((7, 16))("t"), lambda x, k: tv.CenterCrop((7, 16))(x)),
        (S.Resize(7)("t"), lambda x, k: V.resize(x, 7)),
        (S.Resize([7], max_size=12)("t"), lambda x, k: V.resize(x, [7], max_size=12)),
        (S.Resize((5, 9), EXACT)("t"), lambda x, k: V.resize(x, (5, 9), EXACT)),
        (S.Resize(6, 3)("t"), lambda x, k: V.resize(x, 6, tv.InterpolationMode.BICUBIC)),
    ]
    check(spark, images, cases)


def test_random_steps_use_the_documented_draws(spark):
    images = pictures(*[(12, 15, 3)] * 10, (9, 8, 1))
    ranges = 0.4, 0.4, (0.2, 2), 0.1
    twice = S.Compose([S.RandomHorizontalFlip(), S.RandomHorizontalFlip()])
    cases = [
        (S.RandomResizedCrop(6)("t", "id", 3), lambda x, k: crop(x, k, (6, 6), 3)),
        (S.RandomHorizontalFlip()("t", "id", "id"), lambda x, k: flip(x, k, seed=k)),
        (twice("t", "id"), lambda x, k: flip(flip(x, k), k, number=2)),
        (
            S.RandomRotation(70, fill=9)("t", "id"),
            lambda x, k: TF.rotate(x, draw("RandomRotation", k, -70, 70), fill=9),
        ),
        (
            S.RandomGrayscale(0.5)("t", "id"),
            lambda x, k: tv.RandomGrayscale(float(draw("RandomGrayscale", k) < 0.5))(x),
        ),
        (
            S.RandomApply([S.ColorJitter(*ranges)], 0.6)("t", "id"),
            lambda x, k: (
                jitter(x, k, step_seed("ColorJitter"), ranges)
                if draw("RandomApply(ColorJitter)", k) < 0.6
                else x
            ),
        ),
    ]
    check(spark, images, cases)


def test_blur_reflects_and_keeps_the_dtype(spark):
    images = pictures((12, 15, 3), (9, 8, 1)) + pictures((9, 10, 3), dtype="float32")
    cases = [
        (S.GaussianBlur((7, 3), 1.5)("t"), lambda x, k: TF.gaussian_blur(x, (7, 3), 1.5)),
        (
            S.GaussianBlur(5)("t", "id"),
            lambda x, k: TF.gaussian_blur(x, 5, draw("GaussianBlur", k, 0.1, 2)),
        ),
    ]
    check(spark, images, cases, atol=1e-6)


def test_steps_after_to_tensor_work_on_bands_first(spark):
    images = pictures(*[(12, 15, 3)] * 4) + pictures((9, 8, 3), dtype="float32")
    after = [S.Resize(10), S.CenterCrop((7, 12)), S.RandomHorizontalFlip(), S.Normalize(MEAN, STD)]

    def expect(x, key):
        x = TF.center_crop(TF.resize(to_tensor(x), 10), (7, 12))
        return TF.normalize(flip(x, key), MEAN, STD).numpy()

    cases = [(S.Compose([S.ToTensor(), *after])("t", "id"), expect)]
    check(spark, images, cases, atol=1e-5)


def test_to_tensor_scales_only_uint8_and_gives_a_mask_its_band(spark):
    images = pictures((3, 4)) + pictures((3, 4, 2), dtype="int32")
    rows = frame(spark, images).select(S.ToTensor()("t")).collect()
    for image, (cell,) in zip(images, rows, strict=True):
        np.testing.assert_array_equal(
            sparktensor.view(cell), TF.to_tensor(image).numpy(), strict=True
        )


def simclr():
    return S.Compose(
        [
            S.RandomResizedCrop(16),
            S.RandomHorizontalFlip(),
            S.RandomApply([S.ColorJitter(0.8, 0.8, 0.8, 0.2)], 0.8),
            S.RandomGrayscale(0.2),
            S.RandomApply([S.GaussianBlur(5)]),
            S.ToTensor(),
            S.Normalize(MEAN, STD),
        ]
    )


def simclr_in_torchvision(x, key, seed):
    x = flip(crop(x, key, (16, 16), seed), key, seed)
    if draw("RandomApply(ColorJitter)", key, seed=seed) < 0.8:
        x = jitter(x, key, step_seed("ColorJitter", seed), (0.8, 0.8, 0.8, 0.2))
    if draw("RandomGrayscale", key, seed=seed) < 0.2:
        x = TF.rgb_to_grayscale(x, 3)
    if draw("RandomApply(GaussianBlur)", key, seed=seed) < 0.5:
        x = TF.gaussian_blur(x, 5, draw("GaussianBlur", key, 0.1, 2, seed))
    return TF.normalize(to_tensor(x), MEAN, STD).numpy()


def test_two_views_of_simclr_are_one_operator(spark):
    files = {}
    for number, image in enumerate(pictures(*[(30 + i, 40, 3) for i in range(8)])):
        Image.fromarray(image).save(file := io.BytesIO(), "JPEG")
        files[f"{number}.jpg"] = file.getvalue()
    photos = spark.createDataFrame(list(files.items()), "path string, jpeg binary").coalesce(1)
    image = T.tensor_decode_image("jpeg")
    views = photos.select(*(simclr()(image, "path", seed).alias(f"v{seed}") for seed in (0, 1)))

    for (path, data), row in zip(files.items(), views.collect(), strict=True):
        x = chw(np.asarray(Image.open(io.BytesIO(data))))
        for seed, cell in enumerate(row):
            expected = simclr_in_torchvision(x, path, seed)
            np.testing.assert_allclose(sparktensor.view(cell), expected, atol=1e-6, strict=True)
    plan = views._jdf.queryExecution().executedPlan().toString()
    assert len(re.findall(r"^[ +:*()\d-]*Tensor", plan, re.M)) == 1
    assert "row by row" not in plan


def test_a_long_pipeline_does_not_double_with_each_step(spark):
    pipeline = S.Compose([S.RandomApply([S.RandomHorizontalFlip(1)]) for _ in range(24)])

    def expect(x, key):
        flips = sum(
            draw("RandomApply(RandomHorizontalFlip)", key, number=n + 1) < 0.5 for n in range(24)
        )
        return TF.hflip(x) if flips % 2 else x

    check(spark, pictures(*[(3, 4, 3)] * 4), [(pipeline("t", "id"), expect)])


def test_a_pipeline_runs_through_spark_connect(remote):
    pipeline = S.Compose([S.CenterCrop(5), S.RandomHorizontalFlip()])
    cases = [(pipeline("t", "id"), lambda x, k: flip(TF.center_crop(x, 5), k))]
    check(remote, pictures((8, 4, 3), (8, 9, 3)), cases)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: S.Resize((4, 5), max_size=9), "Resize: max_size is 9"),
        (lambda: S.Resize(4, tv.InterpolationMode.LANCZOS), "Resize: interpolation is .*LANCZOS"),
        (lambda: S.Compose([S.ToTensor(), S.Resize(4, "nearest")])("t"), "use NEAREST_EXACT"),
        (lambda: S.Resize(4)(S.ToTensor()("t")), "Resize: .* in one Compose"),
        (lambda: S.CenterCrop(0), "CenterCrop: size is 0"),
        (lambda: S.RandomResizedCrop(4, antialias=False), "antialias is False"),
        (lambda: S.RandomRotation(9, expand=True), "expand is True"),
        (lambda: S.RandomRotation(9, center=(0, 0)), "center is"),
        (lambda: S.RandomRotation(9, fill=(1, 2, 3)), "fill is"),
        (lambda: S.ColorJitter(hue=0.6), "ColorJitter: hue is 0.6"),
        (lambda: S.GaussianBlur(4), "kernel_size is 4"),
        (lambda: S.GaussianBlur(3, 0), "sigma is 0"),
        (lambda: S.Normalize(0, (1, 0)), "divide by zero"),
        (lambda: S.RandomApply([S.Compose([S.Resize(4)])]), "changes shapes"),
        (lambda: S.Compose([tv.Resize(4)]), "those in sparktensor.transforms"),
        (lambda: S.Compose([S.ToTensor(), S.ToTensor()])("t"), "ToTensor already"),
        (lambda: S.RandomHorizontalFlip()("t"), "give a key"),
    ],
)
def test_what_is_wrong_or_lacking_is_named(spark, make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_a_bilinear_rotation_fades_into_black(spark):
    bilinear = tv.InterpolationMode.BILINEAR
    cases = [
        (S.RandomRotation((25, 25), bilinear)("t", "id"), lambda x, k: TF.rotate(x, 25, bilinear))
    ]
    check(spark, pictures((9, 12, 3), dtype="float32"), cases, atol=1e-5)


def test_a_mask_gets_the_crop_and_flip_of_its_image(spark):
    steps = (
        S.RandomResizedCrop(6, interpolation=S.InterpolationMode.NEAREST),
        S.RandomHorizontalFlip(),
    )
    image = S.Compose([S.ColorJitter(), *steps])("t", "id")
    mask = S.Compose(steps)(T.tensor_take("t", 0, 2), "id")
    for row in frame(spark, pictures(*[(12, 15, 3)] * 6)).select(image, mask).collect():
        np.testing.assert_array_equal(
            sparktensor.view(row[0])[..., 0], sparktensor.view(row[1]), strict=True
        )


def test_a_mask_that_leaves_out_colour_steps_keeps_the_geometry(spark):
    colour, turn, mirror = S.ColorJitter(), S.RandomRotation(40), S.RandomHorizontalFlip(1)
    maybe = S.RandomApply
    image = [maybe([colour]), maybe([colour, turn]), maybe([maybe([colour]), S.Compose([mirror])])]
    mask = [maybe([turn]), maybe([mirror])]

    def expect(x, key):
        if draw("RandomApply(RandomRotation)", key) < 0.5:
            x = TF.rotate(x, draw("RandomRotation", key, -40, 40))
        return TF.hflip(x) if draw("RandomApply(RandomHorizontalFlip)", key) < 0.5 else x

    cases = [(S.Compose(steps)("t", "id"), expect) for steps in (image, mask)]
    check(spark, pictures(*[(6, 7, 3)] * 12), cases)


def test_two_calls_with_one_seed_draw_alike(spark):
    mirror = S.RandomHorizontalFlip()
    df = frame(spark, pictures(*[(3, 4, 3)] * 12)).withColumn("once", mirror("t", "id"))
    for row in df.select("t", mirror("once", "id"), mirror(mirror("t", "id"), "id")).collect():
        assert row[0] == row[1] == row[2]


def test_an_image_may_have_many_bands_or_no_axis_for_them(spark):
    images = pictures((9, 9, 13), (3, 3, 13), (2, 8, 8), (4, 4), dtype="float32")
    rows = frame(spark, images).select(S.Normalize(0.5, 0.25)("t")).collect()
    for image, (cell,) in zip(images, rows, strict=True):
        np.testing.assert_array_equal(sparktensor.view(cell), (image - 0.5) / 0.25, strict=True)
