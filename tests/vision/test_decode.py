import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from grow_narrator import NarratorError
from grow_narrator.verdicts.region import Region
from grow_narrator.vision.decode import decode, decode_part, decoded_once


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def png(width, height, depth, rows):
    header = struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def sixteen_bit(image):
    rows = (np.asarray(image).astype(np.uint16) * 257).astype(">u2")
    return png(*image.size, 16, b"".join(b"\0" + row.tobytes() for row in rows))


def on_its_side(image, kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(image.transpose(Image.Transpose.ROTATE_90), kind, exif=exif.tobytes(), quality=95)


def translucent(image):
    image = image.copy()
    image.putalpha(180)
    return saved(image, "PNG")


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
FORMS = {
    "png": lambda image: saved(image, "PNG"),
    "alpha": translucent,
    "palette": lambda image: saved(image.quantize(256), "PNG"),
    "16-bit": sixteen_bit,
    "webp": lambda image: saved(image, "WEBP", quality=90),
    "heic": lambda image: saved(image, "HEIF", quality=90),
    "cmyk": lambda image: saved(image.convert("CMYK"), "JPEG", quality=95),
    "rotated jpeg": lambda image: on_its_side(image, "JPEG"),
    "rotated heic": lambda image: on_its_side(image, "HEIF"),
    "profile": lambda image: saved(image, "JPEG", quality=95, icc_profile=SRGB),
    "broken profile": lambda image: saved(image, "JPEG", quality=95, icc_profile=b"nonsense"),
    "large": lambda image: saved(image.resize((image.width * 12, image.height * 12)), "JPEG", progressive=True),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_photos_verdict_whatever_its_extension(narrator, blighted_leaf, tmp_path, form):
    path = tmp_path / "my léaf.jpg"
    path.write_bytes(FORMS[form](Image.open(blighted_leaf)))
    assert np.abs(np.asarray(decode(path), int) - np.asarray(decode(blighted_leaf))).mean() < 6
    verdict = narrator.examine(path).verdict
    assert (verdict.status, verdict.crop, verdict.conditions) == ("finding", "tomato", ("late_blight",))


def cut_out(image, mode):
    """With black under a transparent left half."""
    image = image.convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, image.width // 2, image.height))
    return image.quantize(256) if mode == "P" else image.convert(mode)


def with_exif_after_its_pixels(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    content = saved(image.transpose(Image.Transpose.ROTATE_90), "PNG")
    return content[:-12] + chunk(b"eXIf", exif.tobytes()[6:]) + content[-12:]


def swapped_primaries():
    red, green = SRGB.index(b"rXYZ"), SRGB.index(b"gXYZ")
    profile = bytearray(SRGB)
    profile[red], profile[green] = b"gr"
    return bytes(profile)


FAST_HEIC = {"enc_params": {"preset": "ultrafast"}}
LARGE_FORMS = {
    "png": FORMS["png"],
    "alpha": translucent,
    "16-bit": sixteen_bit,
    "broken profile": lambda image: saved(image, "PNG", icc_profile=b"nonsense"),
    "late exif": with_exif_after_its_pixels,
    "grey": lambda image: saved(image.convert("L"), "PNG"),
    "16-bit grey": lambda image: saved(Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257), "PNG"),
    **{f"cut-out {mode}": lambda image, mode=mode: saved(cut_out(image, mode), "PNG") for mode in ("RGBA", "LA", "P")},
    "cut-out webp": lambda image: saved(cut_out(image, "RGBA"), "WEBP", method=0),
    "cut-out heic": lambda image: saved(cut_out(image, "RGBA"), "HEIF", **FAST_HEIC),
    "grey heic": lambda image: saved(image.convert("L"), "HEIF", **FAST_HEIC),
    "animated webp": lambda image: saved(image, "WEBP", method=0, save_all=True, append_images=[image.rotate(180)]),
    **{f"rotated {kind}": lambda image, kind=kind: on_its_side(image, kind) for kind in ("PNG", "WEBP", "HEIF")},
    **{
        f"profile {kind}": lambda image, kind=kind: saved(image, kind, icc_profile=swapped_primaries(), **FAST_HEIC)
        for kind in ("PNG", "WEBP", "HEIF")
    },
}


def blotches(size):
    return Image.fromarray(np.random.default_rng(0).integers(0, 255, (6, 9, 3), np.uint8)).resize(size)


@pytest.mark.parametrize("form", LARGE_FORMS)
def test_a_large_photo_that_is_shrunk_as_it_is_read_looks_as_when_read_whole(tmp_path, form):
    path = tmp_path / "léaf [1].jpg"
    path.write_bytes(content := LARGE_FORMS[form](blotches((2701, 1801))))
    whole, picture = np.asarray(decode(Image.open(path)), int), np.asarray(decode(path))
    assert np.abs(picture - whole).mean() < 1.5
    assert min(decoded_once(content, 720).size) == 720
    assert np.array_equal(decode(content), picture)


@pytest.mark.parametrize("size", [(640, 480), (1920, 1080), (2701, 1801), (8000, 6000)])
@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "TIFF"])
def test_decoding_once_for_two_sizes_changes_no_pixel_of_the_working_picture(kind, size):
    content = on_its_side(blotches(size if kind == "JPEG" else min(size, (2701, 1801))), kind)
    once = decoded_once(content, 720)
    assert np.array_equal(decode(once), decode(content))
    assert decode(once, 720).height == min(size[1], 720)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "HEIF"])
def test_a_region_is_of_the_picture_as_it_is_seen(kind, orientation):
    exif, region = Image.Exif(), Region.from_text("0.1,0.2,0.4,0.9")
    exif[0x0112] = orientation
    content = saved(blotches((300, 200)), kind, exif=exif.tobytes(), **FAST_HEIC)
    for rotation in (0, 90, 180, 270):
        seen = decode(content).rotate(-rotation, expand=True)
        assert np.array_equal(decode_part(content, 256, region, rotation), seen.crop(region.box(*seen.size)))


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "HEIF"])
@pytest.mark.parametrize("share", [0.3, 0.99])
def test_a_large_photo_that_is_cut_short_is_refused(kind, share):
    content = saved(blotches((2701, 1801)), kind, method=0, compress_level=1, **FAST_HEIC)
    with pytest.raises(NarratorError, match="cut short or damaged"):
        decode(content[: int(share * len(content))])


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("kind", "most_mb"), [("JPEG", 230), ("WEBP", 170), ("PNG", 170), ("HEIF", 300)])
def test_48_megapixels_take_bounded_memory_whole_or_in_part(tmp_path, kind, most_mb):
    options = {"method": 0, "compress_level": 1, "tile_size": 512} | FAST_HEIC
    blotches((8000, 6000)).save(tmp_path / "photo", kind, **options)
    program = (
        "import sys; from grow_narrator.vision.decode import Region, decode, decode_part\n"
        "from grow_narrator.host.background import give_back_freed_memory; give_back_freed_memory()\n"
        "import os; from grow_narrator.bench.timing import peak_resident_mb\n"
        "peak = lambda: peak_resident_mb(os.getpid())\n"
        "before = peak(); decode(sys.argv[1]); decode_part(sys.argv[1], 720, Region.from_text('0,0,0.1,0.1'))\n"
        "print(peak() - before)"
    )
    assert float(subprocess.check_output([sys.executable, "-c", program, tmp_path / "photo"])) < most_mb


def test_a_vanishing_region_is_one_pixel():
    assert decode_part(saved(blotches((300, 200)), "PNG"), 720, Region.from_text("0,0,1e-320,1e-320")).size == (1, 1)


def test_an_avif_is_read_up_to_its_own_limit_and_then_told_so():
    within, past = (saved(Image.new("L", (8000, height)), "AVIF", speed=10) for height in (5500, 6000))
    assert decode(within).size == (372, 256)
    with pytest.raises(NarratorError, match="limit of 44 megapixels"):
        decode(past)


def test_sixteen_bit_grey_is_scaled_and_not_clipped():
    assert decode(saved(Image.fromarray(np.full((8, 8), 0x8000, np.uint16)), "PNG")).getpixel((0, 0)) == (128,) * 3


NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (300, 300, 3), np.uint8))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"not a picture", "is not a picture"),
        *((saved(NOISE, kind)[:9000], "cut short or damaged") for kind in ("JPEG", "PNG", "WEBP", "HEIF")),
        (png(12_000, 12_000, 8, b""), "limit of 120 megapixels"),
        (png(90_000, 90_000, 8, b""), "limit of 120 megapixels"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, message):
    (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(NarratorError, match=f"bad.jpg .*{message}"):
        decode(tmp_path / "bad.jpg")


def test_a_sliver_is_refused_and_a_panorama_is_read(tmp_path):
    for name, size in {"sliver.png": (1, 70_000), "panorama.png": (6000, 400)}.items():
        Image.new("RGB", size, "green").save(tmp_path / name)
    assert decode(tmp_path / "panorama.png").size == (3840, 256)
    with pytest.raises(NarratorError, match="20 times as long"):
        decode(tmp_path / "sliver.png")
