"""Writes samples.zip: small images, and what each must decode to.

NAME is an image, and NAME.MODE.npy its pixels in that mode. They are Pillow's, or the array that
was saved where Pillow cannot read the file. refused/WORDS is an image whose error must hold those
words. Needs Pillow, tifffile and imagecodecs.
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


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def saved(name, image, **options):
    as_pillow_reads(name, encoded(image, name.rsplit(".")[-1], **options))


def tiff(name, pixels, **options):
    buffer = io.BytesIO()
    stored = pixels.transpose(2, 0, 1) if options.get("planarconfig") == "separate" else pixels
    if pixels.shape[2] > 1:
        options.setdefault("planarconfig", "contig")
    tifffile.imwrite(buffer, stored.squeeze(), **{"photometric": "minisblack", **options})
    files[name] = buffer.getvalue()
    expect(name, "unchanged", pixels)


def chunk(kind, data):
    checksum = struct.pack(">I", zlib.crc32(kind + data))
    return struct.pack(">I", len(data)) + kind + data + checksum


def png(bits, color_type, rows, interlaced=False):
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


def levels(bands, bits):
    return random.integers(0, 1 << bits, (HEIGHT, WIDTH, bands), "uint8" if bits <= 8 else "uint16")


def expect_in_colour(name, pixels, bits):
    scaled = pixels >> (bits - 8) if bits > 8 else np.rint(pixels / ((1 << bits) - 1) * 255)
    for mode in ("L", "RGBA"):
        expect(name, mode, Image.fromarray(scaled.astype("uint8").squeeze()).convert(mode))


def packed_tiff(pixels, bits, planar=False, tiled=False, predicted=False, more=None):
    """Writes a deflated big-endian TIFF of any depth, as tifffile does only for plain strips."""
    bands = pixels.shape[2]
    parts = np.dsplit(pixels.astype("int64"), bands if planar else 1)
    if tiled:
        parts = [np.pad(part, ((0, 32 - HEIGHT), (0, 32 - WIDTH), (0, 0))) for part in parts]
    across = [slice(0, 16), slice(16, 32)] if tiled else [slice(None)]
    parts = [part[top : top + 16, span] for part in parts for top in (0, 16) for span in across]
    if predicted:
        parts = [np.diff(part, axis=1, prepend=0) for part in parts]
    digits = [
        (part[..., None] >> np.arange(bits)[::-1] & 1).reshape(len(part), -1) for part in parts
    ]
    data = [zlib.compress(np.packbits(part, axis=1).tobytes()) for part in digits]
    lengths = [len(part) for part in data]
    starts = list(np.cumsum([8, *lengths[:-1]]))
    tags = {256: [WIDTH], 257: [HEIGHT], 258: [bits] * bands, 259: [8], 262: [1 + (bands > 2)]}
    tags |= {277: [bands], 284: [1 + planar], 317: [1 + predicted]}
    tags |= {338: [2]} if bands in (2, 4) else {}
    tags |= {322: [16], 323: [16]} if tiled else {278: [16]}
    tags |= {324: starts, 325: lengths} if tiled else {273: starts, 279: lengths}
    tags |= more or {}
    body, table = b"".join(data), b""
    for tag, values in sorted(tags.items()):
        stored = struct.pack(f">{len(values)}H", *values)
        place = stored.ljust(4, b"\0") if len(stored) <= 4 else struct.pack(">I", 8 + len(body))
        table += struct.pack(">HHI", tag, 3, len(values)) + place
        body += stored
    header = b"MM" + struct.pack(">HI", 42, 8 + len(body))
    return header + body + struct.pack(">H", len(tags)) + table + bytes(4)


for bits in range(1, 17):
    pixels, name = levels(1 + bits % 4, bits), f"{bits}-bits.tiff"
    files[name] = packed_tiff(pixels, bits, bits % 3 == 0, bits % 2 == 0, bits % 5 == 0)
    # Pillow stretches 2 and 4 bits.
    factor = {2: 85, 4: 17}.get(bits, 1)
    expect(name, "unchanged", pixels != 0 if bits == 1 else pixels * factor)
    expect_in_colour(name, pixels, bits)
pixels = levels(3, 12)
tiff("12-bits-rgb.tiff", pixels, bitspersample=12, photometric="rgb")
expect_in_colour("12-bits-rgb.tiff", pixels, 12)
tiff("zstd.tiff", noise(2, "uint16"), compression="zstd", predictor=True, tile=(16, 16))
tiff("lzma.tiff", noise(1, "float32"), compression="lzma", predictor=True, rowsperstrip=7)
tiff("webp.tiff", noise(3), compression="webp", photometric="rgb", tile=(16, 16))
tiff("int64.tiff", noise(1, "int64"), byteorder=">")
tiff("float16.tiff", noise(1, "float16"), compression="lzw", predictor=True)
expect("float16.tiff", "unchanged", tifffile.imread(io.BytesIO(files["float16.tiff"])).astype("f"))
saved("palette-alpha.tiff", Image.merge("PA", [rgb.quantize(7), rgba.getchannel("A")]))
saved("xmp.tiff", rgb.convert("L"), tiffinfo={700: b'<x tiff:Orientation="3"/>'})
saved("lowest-bit-first.tiff", rgb.convert("L"), compression="tiff_lzw", tiffinfo={266: 2})
pixels, colormap = levels(1, 9), random.integers(0, 1 << 16, (3, 512))
files["deep-palette.tiff"] = packed_tiff(pixels, 9, more={262: [3], 320: colormap.ravel()})
expect("deep-palette.tiff", "unchanged", pixels)
expect("deep-palette.tiff", "RGB", (colormap.T[pixels[..., 0]] >> 8).astype("uint8"))
tiff("lossy-planes.tiff", noise(2), compression="jpeg", planarconfig="separate", tile=(16, 16))
planes = tifffile.imread(io.BytesIO(files["lossy-planes.tiff"]))
expect("lossy-planes.tiff", "unchanged", planes.transpose(1, 2, 0))
for dtype, nodata in {"uint8": "", "int16": "-9999", "float32": "nan"}.items():
    tile, buffer = noise(1, dtype)[:16, :16, 0], io.BytesIO()
    tifffile.imwrite(
        buffer,
        iter([tile, None, None, tile]),
        shape=(HEIGHT, WIDTH),
        dtype=dtype,
        tile=(16, 16),
        compression="zlib",
        extratags=[(42113, "s", 0, nodata)] if nodata else [],
    )
    files[f"sparse-{dtype}.tiff"] = buffer.getvalue()
    expect(f"sparse-{dtype}.tiff", "unchanged", tifffile.imread(io.BytesIO(buffer.getvalue())))

# These are long enough to fill LZW's table.
speckles = Image.fromarray(random.integers(0, 16, (90, 130), "uint8"))
as_pillow_reads("long-lzw.tiff", encoded(speckles, "tiff", compression="tiff_lzw"), ["L"])
as_pillow_reads("long.gif", encoded(speckles, "gif", interlace=False), ["L"])
saved("interlaced.gif", rgb.quantize(200))
saved("grey.gif", rgb.convert("L"), optimize=False, transparency=rgb.convert("L").getpixel((1, 1)))
saved("animated.gif", rgb.quantize(3), save_all=True, append_images=[smooth], comment=b"," * 300)
for name, options, canvas in [("inset", {"transparency": 2}, 30), ("overhanging", {}, 22)]:
    moved = bytearray(encoded(rgb.quantize(5), "gif", include_color_table=True, **options))
    struct.pack_into("<HH", moved, 6, canvas, canvas)
    struct.pack_into("<HH", moved, moved.index(struct.pack("<cIH", b",", 0, WIDTH)) + 1, 3, 2)
    as_pillow_reads(f"{name}.gif", bytes(moved))

for mode in ("1", "L", "RGB", "F"):
    as_pillow_reads(f"{mode}.pnm", encoded(rgb.convert(mode), "ppm"))
for kind, bands, bits in [("P1", 1, 1), ("P2", 1, 4), ("P3", 3, 8)]:
    white, space = ("", "") if bits == 1 else ((1 << bits) - 1, " ")
    lines = [space.join(map(str, row.ravel())) for row in levels(bands, bits)]
    text = f"{kind}\n# 1 comment\n{WIDTH} {HEIGHT} {white}\n" + " # 2\r\n".join(lines) + "\n"
    as_pillow_reads(f"text-{kind}.pnm", text.encode(), ["RGB", "unchanged"])
size = f"{WIDTH} {HEIGHT}"
as_pillow_reads("to-100.pnm", f"P6 {size} 100 ".encode() + (noise(3) % 101).tobytes(), ["RGB"])
as_pillow_reads("inks.pnm", f"P0CMYK {size} 255 ".encode() + cmyk.tobytes(), ["RGB"])
for kind, bands, bits in [("P5", 1, 12), ("P6", 3, 16)]:
    pixels, name = levels(bands, bits), f"{bits}-bits.pnm"
    files[name] = f"{kind} {size} {(1 << bits) - 1}\n".encode() + pixels.astype(">u2").tobytes()
    expect(name, "unchanged", pixels)
    expect_in_colour(name, pixels, bits)
pixels = noise(3, "float32")
files["float-rgb.pnm"] = f"PF\n{size}\n1.0\n".encode() + pixels[::-1].astype(">f4").tobytes()
expect("float-rgb.pnm", "unchanged", pixels)

tags = exif(6).tobytes()
texts = {
    b"Raw profile type exif": f"\nexif\n{len(tags):8}\n{tags.hex(chr(10), 12)}\n".encode(),
    b"XML:com.adobe.xmp": b"<tiff:Orientation>8</tiff:Orientation>",
}
plain = encoded(rgb.convert("1"), "png")
for keyword, content in texts.items():
    for name, kind, stored in [
        ("text", b"tEXt", content),
        ("deflated", b"zTXt", b"\0" + zlib.compress(content)),
        ("international", b"iTXt", b"\0\0en\0\0" + content),
        ("international-deflated", b"iTXt", b"\1\0\0x\0" + zlib.compress(content)),
    ]:
        data = plain[:33] + chunk(kind, keyword + b"\0" + stored) + plain[33:]
        as_pillow_reads(f"{keyword[:3].decode().lower()}-{name}.png", data, ["L"])
as_pillow_reads("exif-text.png", plain[:33] + chunk(b"tEXt", b"exif\0" + tags) + plain[33:], ["L"])
as_pillow_reads("key-1.png", plain[:33] + chunk(b"tRNS", b"\0\xff") + plain[33:], ["RGBA"])

for name in ("RGB", "progressive", "restarts"):
    files[f"no-end-{name}.jpeg"] = files[f"{name}.jpeg"][:-2]
    files[f"no-end-{name}.jpeg.RGB.npy"] = files[f"{name}.jpeg.RGB.npy"]
files["no-end-padded.jpeg"] = files["no-end-RGB.jpeg"] + bytes(40)
files["no-end-padded.jpeg.RGB.npy"] = files["RGB.jpeg.RGB.npy"]
flat = encoded(Image.new("L", (64, 64), 128), "jpeg", optimize=True)  # its scan is all zeros
as_pillow_reads("no-end-flat.jpeg", flat, ["L"])
files["no-end-flat.jpeg"] = flat[:-2]

for count in (2, 4, 8, 16, 32):
    few = Image.fromarray(noise(4).reshape(-1, 4)[random.integers(0, count, (37, 15))])
    as_pillow_reads(f"{count}-colours.webp", encoded(few, "webp", lossless=True), ["unchanged"])
    as_pillow_reads(f"lossy-{count}-alphas.webp", encoded(few, "webp"), ["unchanged"])
inset = Image.new("RGBA", (30, 30))
inset.paste(rgba, (4, 6))
for name, exact in {"inset": True, "lossy-inset": False}.items():
    data = encoded(inset, "webp", lossless=exact, save_all=True, append_images=[inset.rotate(90)])
    as_pillow_reads(f"{name}.webp", data, ["unchanged"])

small = np.asarray(smooth)
for words, data in {
    "AVIF": imagecodecs.avif_encode(small),
    "HEIC": b"\0\0\0\x18ftypheic\0\0\0\0mif1heic",
    "JPEG XL": imagecodecs.jpegxl_encode(small),
    "JPEG XL images": imagecodecs.jpegxl_encode(small, usecontainer=True),
    "JPEG 2000": encoded(smooth, "jpeg2000"),
    "JPEG 2000 images": encoded(smooth, "jpeg2000", no_jp2=True),
    "JPEG XR": imagecodecs.jpegxr_encode(small),
    "Radiance HDR": imagecodecs.rgbe_encode(small.astype("float32")),
    "QOI": encoded(smooth, "qoi"),
    "DDS": encoded(smooth, "dds"),
    "ICO": encoded(smooth, "ico"),
}.items():
    files[f"refused/{words}"] = data
for words, pixels, compression in [
    ("LERC compression", small, "lerc"),
    ("JPEG XL compression", small, "jpegxl"),
    ("JPEG 2000 compression", small, "jpeg2000"),
    ("complex numbers", small[:2, :2, 0].astype("complex64"), None),
]:
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, pixels, compression=compression)
    files[f"refused/{words}"] = buffer.getvalue()

with zipfile.ZipFile(Path(__file__).with_name("samples.zip"), "w") as archive:
    for name, data in files.items():
        archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
