"""Writes samples.zip: small images, and what each must decode to.

NAME is an image, and NAME.MODE.npy its pixels in that mode. They are Pillow's, or the array that
was saved where Pillow cannot read the file. Needs Pillow, tifffile and imagecodecs.
"""

import io
import struct
import zipfile
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image, ImageCms, ImageOps

HEIGHT, WIDTH = 19, 21
random = np.random.default_rng(3)
files = {}


def noise(bands, dtype="uint8"):
    if np.dtype(dtype).kind == "f":
        return random.normal(100, 200, (HEIGHT, WIDTH, bands)).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, (HEIGHT, WIDTH, bands), dtype, endpoint=True)


def expect(name, mode, pixels):
    buffer = io.BytesIO()
    np.save(buffer, np.ascontiguousarray(np.atleast_3d(pixels)))
    files[f"{name}.{mode}.npy"] = buffer.getvalue()


def as_pillow_reads(name, data, modes=("RGB", "L", "RGBA", "unchanged")):
    files[name] = data
    for mode in modes:
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
        pixels = np.asarray(image if mode == "unchanged" else image.convert(mode))
        expect(name, mode, pixels.view("uint8") != 0 if pixels.dtype == bool else pixels)


def saved(name, image, **options):
    buffer = io.BytesIO()
    image.save(buffer, name.rsplit(".")[-1], **options)
    as_pillow_reads(name, buffer.getvalue())


def tiff(name, pixels, **options):
    buffer = io.BytesIO()
    stored = pixels.transpose(2, 0, 1) if options.get("planarconfig") == "separate" else pixels
    if pixels.shape[2] > 1:
        options.setdefault("planarconfig", "contig")
    tifffile.imwrite(buffer, stored.squeeze(), **{"photometric": "minisblack", **options})
    files[name] = buffer.getvalue()
    expect(name, "unchanged", pixels)


def png(bits, color_type, rows, interlaced=False):
    def chunk(kind, data):
        checksum = struct.pack(">I", zlib.crc32(kind + data))
        return struct.pack(">I", len(data)) + kind + data + checksum

    header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, bits, color_type, 0, 0, interlaced)
    data = zlib.compress(b"".join(b"\0" + row for row in rows))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")
    )


def bmp(bits, data, compression=0, masks=(), palette=b"", height=HEIGHT):
    fields = (WIDTH, height, 1, bits, compression, len(data), 0, 0, len(palette) // 4, 0)
    header = struct.pack(f"<IiiHHIIiiII{len(masks)}I", 108, *fields, *masks).ljust(108, b"\0")
    start = 14 + len(header) + len(palette)
    return b"BM" + struct.pack("<III", start + len(data), 0, start) + header + palette + data


def exif(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    return tags


rgba = Image.fromarray(noise(4))
rgb = rgba.convert("RGB")
cmyk = Image.frombytes("CMYK", rgba.size, rgba.tobytes())
rows, columns = np.mgrid[:HEIGHT, :WIDTH]
smooth = Image.fromarray(np.dstack([rows * 3, columns * 3 + 90, 200 - rows]).astype("uint8"))
profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
red, blue = profile.index(b"rXYZ"), profile.index(b"bXYZ")
profile[red], profile[blue] = profile[blue], profile[red]  # applying it would swap the colours

for suffix, modes in {
    "png": "1 L LA P RGB RGBA",
    "tiff": "1 L LA P RGB RGBA F I",
    "bmp": "L P RGB",
    "jpeg": "L RGB",
}.items():
    for mode in modes.split():
        saved(f"{mode}.{suffix}", (rgba if "A" in mode else rgb).convert(mode))
for suffix in ("png", "jpeg", "tiff", "webp"):
    exact = {"lossless": True} if suffix == "webp" else {}
    saved(f"profile.{suffix}", rgb, icc_profile=bytes(profile), **exact)
    for orientation in range(1, 9) if suffix == "png" else (6,):
        saved(f"exif-{orientation}.{suffix}", rgb, exif=exif(orientation), **exact)

saved("palette-4.png", rgb.quantize(11), bits=4)
saved("palette-alpha.png", rgba.quantize(40))
saved("key-grey.png", rgb.convert("L"), transparency=rgb.convert("L").getpixel((1, 1)))
saved("key-rgb.png", rgb, transparency=rgb.getpixel((1, 1)))
for bits in (2, 4):
    lines = [random.bytes((WIDTH * bits + 7) // 8) for _ in range(HEIGHT)]
    as_pillow_reads(f"grey-{bits}.png", png(bits, 0, lines))
adam7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
passes = [np.asarray(rgb)[y::down, x::across] for y, x, down, across in [*adam7, (1, 0, 2, 1)]]
as_pillow_reads("interlaced.png", png(8, 2, [row.tobytes() for p in passes for row in p], True))
for bands in (1, 3, 4):
    deep, name = noise(bands, "uint16"), f"deep-{bands}.png"
    files[name] = imagecodecs.png_encode(deep)
    expect(name, "unchanged", deep)
    expect(name, "RGB", np.broadcast_to(deep[..., :3] >> 8, (HEIGHT, WIDTH, 3)).astype("uint8"))

for subsampling in ("4:4:4", "4:2:2"):
    saved(f"{subsampling.replace(':', '')}.jpeg", rgb, subsampling=subsampling)
saved("progressive.jpeg", rgb, progressive=True)
saved("restarts.jpeg", rgb, restart_marker_blocks=1)
saved("stored-rgb.jpeg", rgb, keep_rgb=True)
saved("bad-profile.jpeg", rgb, icc_profile=b"not a profile")
saved("xmp.jpeg", rgb, xmp=b'<x tiff:Orientation="8"/>')
saved("cmyk.jpeg", cmyk)
as_pillow_reads("trailer.jpeg", files["RGB.jpeg"] + b"a film, as phones append")
ycck = bytearray(files["cmyk.jpeg"])
ycck[ycck.index(b"Adobe") + 11] = 2
as_pillow_reads("ycck.jpeg", bytes(ycck))

saved("cmyk.tiff", cmyk)
for compression in ("tiff_lzw", "tiff_adobe_deflate", "packbits"):
    saved(f"{compression}.tiff", rgb, compression=compression)
saved("fax.tiff", rgb.convert("1"), compression="group4")
saved("lossy-rgb.tiff", smooth, compression="jpeg")
buffer = io.BytesIO()
tifffile.imwrite(buffer, np.asarray(smooth), photometric="rgb", compression="jpeg")
as_pillow_reads("lossy-ycbcr.tiff", buffer.getvalue(), ["RGB"])
for dtype in ("int8", "uint16", "int16", "uint32", "float32", "float64"):
    tiff(f"{dtype}.tiff", noise(1, dtype))
    tiff(f"{dtype}-5.tiff", noise(5, dtype), byteorder=">")
tiff("planar-13.tiff", noise(13, "uint16"), planarconfig="separate", compression="zlib")
tiff("planar-float.tiff", noise(3, "float32"), planarconfig="separate")
tiff(
    "planar-tiled.tiff", noise(2, "float64"), planarconfig="separate", tile=(16, 16), byteorder=">"
)
tiff("planar-rgb.tiff", noise(3), planarconfig="separate", photometric="rgb")
tiff("tiled.tiff", noise(6, "int16"), tile=(16, 16), compression="lzw", predictor=True)
tiff("predicted-float.tiff", noise(2, "float32"), compression="zlib", predictor=True)
tiff("float-rgb.tiff", noise(3, "float32"), photometric="rgb")
tiff("rgb-and-more.tiff", noise(5, "uint16"), photometric="rgb", extrasamples=[0, 0])
tiff("big.tiff", noise(2), bigtiff=True)
tiff("white-is-zero.tiff", noise(1), photometric="miniswhite")
as_pillow_reads("white-is-zero.tiff", files["white-is-zero.tiff"])
tiff("premultiplied.tiff", noise(4), photometric="rgb", extrasamples=[1])
as_pillow_reads("premultiplied.tiff", files["premultiplied.tiff"], ["RGB", "RGBA"])

saved("RGBA.webp", rgba, lossless=True, exact=True)
saved("palette.webp", rgb.quantize(5).convert("RGB"), lossless=True)
saved("animated.webp", rgb, lossless=True, save_all=True, append_images=[smooth])
saved("lossy.webp", smooth)
saved("lossy-blocks.webp", rgb.resize((70, 50)), quality=30)
# The fast methods predict from outside the frame, and quality 0 has the largest chroma steps.
ramps = Image.merge("RGB", [Image.linear_gradient("L").rotate(turn) for turn in (0, 90, 180)])
scene = ramps.resize((64, 48))
scene.paste(scene.point(lambda level: level // 8).crop((0, 0, 64, 28)))
scene.paste(rgb, (36, 22))
for name, options in {
    "method-0": {"method": 0},
    "method-1": {"method": 1},
    "quality-0": {"quality": 0},
    "animated": {"save_all": True, "append_images": [scene.rotate(180)]},
}.items():
    buffer = io.BytesIO()
    scene.save(buffer, "webp", **options)
    as_pillow_reads(f"lossy-{name}.webp", buffer.getvalue(), ["RGB"])
# One of this picture's macroblocks is predicted block by block and has no coefficients.
tiles = Image.fromarray(np.random.default_rng(23).integers(0, 256, (12, 12), "uint8") // 8)
buffer = io.BytesIO()
tiles.resize((96, 96), Image.Resampling.NEAREST).convert("RGB").save(buffer, "webp", quality=10)
as_pillow_reads("lossy-tiles.webp", buffer.getvalue(), ["RGB"])
for name, alpha in {"noisy": rgba.getchannel("A"), "smooth": smooth.getchannel("G")}.items():
    saved(f"lossy-{name}-alpha.webp", Image.merge("RGBA", [*smooth.split(), alpha]))

saved("32-bits.bmp", rgba)
as_pillow_reads("top-down.bmp", bmp(24, random.bytes(64 * HEIGHT), height=-HEIGHT))
as_pillow_reads("565.bmp", bmp(16, random.bytes(44 * HEIGHT), 3, (0xF800, 0x7E0, 0x1F)))
as_pillow_reads("alpha.bmp", bmp(32, rgba.tobytes(), 3, (0xFF0000, 0xFF00, 0xFF, 0xFF000000)))
runs = b"".join(bytes([row + 1, row % 4, WIDTH - row - 1, 4, 0, 0]) for row in range(HEIGHT))
as_pillow_reads("runs.bmp", bmp(8, runs + b"\0\1", 1, palette=random.bytes(20)))
buffer = io.BytesIO()
rgb.convert("1").save(buffer, "bmp")
as_pillow_reads("1.bmp", buffer.getvalue(), ["RGB", "L", "RGBA"])

with zipfile.ZipFile(Path(__file__).with_name("samples.zip"), "w") as archive:
    for name, data in files.items():
        archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
