import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from grow_narrator import NarratorError
from grow_narrator.verdicts.chain.decode import decode


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def png(width, height, depth, rows):
    def chunk(name, body):
        return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))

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
