import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

from poesia.core.content import Content, Kind
from poesia.core.errors import TooLarge, Unreadable
from poesia.extract.picture_files import PixelBudget, decode_frames
from poesia.extract.picture_views import MAX_FRAMES
from poesia.filters.document import Document
from poesia.filters.pictures import pictures_in

PHOTO = Image.fromarray(load_sample_image("china.jpg")).resize((192, 128))
FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF"]


def saved(picture, format, **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


FILES = {format: saved(PHOTO, format) for format in FORMATS} | {
    "ICO": saved(PHOTO, "ICO", sizes=[(16, 16), PHOTO.size]),
    "progressive": saved(PHOTO, "JPEG", progressive=True),
    "CMYK": saved(PHOTO.convert("CMYK"), "JPEG"),
    "lossless": saved(PHOTO, "WEBP", lossless=True),
}


def views(file):
    return [view for picture in pictures_in(Document(Content(Kind.PICTURE, body=file))) for view in picture]


def alike(view, picture):
    return np.abs(view.astype(int) - np.asarray(picture)).mean() < 8


def png_claiming(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + FILES["PNG"][24:29]
    return FILES["PNG"][:12] + header + struct.pack(">I", zlib.crc32(header)) + FILES["PNG"][33:]


def jpeg_claiming(width, height, kind="JPEG"):
    return FILES[kind].replace(struct.pack(">BHH", 8, 128, 192), struct.pack(">BHH", 8, height, width), 1)


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_picture(kind):
    (view,) = views(FILES[kind])
    assert alike(view, PHOTO)


@pytest.mark.parametrize("kind", ["JPEG", "progressive", "PNG", "GIF", "WEBP", "lossless"])
def test_the_top_of_a_cut_off_file_is_seen(kind):
    (view,) = views(FILES[kind][: len(FILES[kind]) * 2 // 3])
    assert alike(view[:32], np.asarray(PHOTO)[:32])


@pytest.mark.parametrize(
    ("depth", "scale", "format"),
    [(np.uint16, 257, "PNG"), (np.int32, 9999, "TIFF"), (np.float32, 1 / 255, "TIFF")],
)
def test_deep_grey_is_read_as_neither_white_nor_black(depth, scale, format):
    grey = ImageOps.autocontrast(PHOTO.convert("L"))
    (view,) = views(saved(Image.fromarray(np.asarray(grey).astype(depth) * scale), format))
    assert alike(view, grey.convert("RGB"))


@pytest.mark.parametrize(
    ("depth", "scale", "glare"),
    [(np.float32, 1 / 255, 1e9), (np.float32, 257, np.nan), (np.int32, 1, 2**31 - 1)],
)
def test_a_few_glaring_pixels_do_not_black_out_the_rest(depth, scale, glare):
    grey = ImageOps.autocontrast(PHOTO.convert("L"))
    levels = np.asarray(grey, depth) * scale
    levels[:3, :3] = glare
    (view,) = views(saved(Image.fromarray(levels), "TIFF"))
    assert alike(view, grey.convert("RGB"))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_a_picture_is_turned_upright(format):
    exif = Image.Exif()
    exif[0x112] = 6
    (view,) = views(saved(PHOTO.rotate(90, expand=True), format, exif=exif))
    assert alike(view, PHOTO)


def test_damaged_exif_is_ignored():
    (view,) = views(saved(PHOTO, "PNG", exif=b"Exif\0\0nonsense"))
    assert alike(view, PHOTO)


def test_what_is_wholly_transparent_is_not_seen():
    hidden = PHOTO.convert("RGBA")
    hidden.putalpha(0)
    (view,) = views(saved(hidden, "PNG"))
    assert view.min() == 255


def test_a_picture_drawn_in_transparency_is_seen():
    veil = Image.new("RGBA", PHOTO.size, "white")
    veil.putalpha(PHOTO.convert("L"))
    assert any(alike(view, PHOTO.convert("L").convert("RGB")) for view in views(saved(veil, "PNG")))


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF"])
def test_a_scene_shown_once_in_an_animation_is_seen(format):
    frames = [Image.new("RGB", PHOTO.size, (0, 0, 8 * step)) for step in range(24)]
    frames[13] = PHOTO
    seen = views(saved(frames[0], format, save_all=True, append_images=frames[1:], duration=50))
    assert len(seen) == MAX_FRAMES
    assert any(alike(view, PHOTO) for view in seen)


def test_a_long_strip_is_seen_in_pieces():
    assert [view.shape for view in views(saved(Image.new("RGB", (200, 2400)), "PNG"))] == [(600, 200, 3)] * 4


@pytest.mark.parametrize("size", [(1, 1), (64, 64), (900, 10)])
def test_icons_and_rules_are_left_out(size):
    assert views(saved(PHOTO.resize(size), "PNG")) == []


def test_a_200_megapixel_photograph_is_read_small():
    (view,) = views(jpeg_claiming(16320, 12240))
    assert view.shape == (480, 640, 3)


@pytest.mark.parametrize(
    "file",
    [
        png_claiming(20_000, 20_000),
        jpeg_claiming(20_000, 20_000),
        jpeg_claiming(10_000, 10_000, "progressive"),
        struct.pack("<3H4B2H2I", 0, 1, 1, 16, 16, 0, 0, 1, 32, 999, 22) + png_claiming(9000, 9000),
    ],
    ids=["PNG", "JPEG", "progressive", "PNG inside ICO"],
)
def test_too_many_pixels(file):
    with pytest.raises(TooLarge, match="million pixels"):
        views(file)


def test_too_many_frames():
    file = saved(PHOTO, "GIF", save_all=True, append_images=[PHOTO.rotate(90), PHOTO])
    with pytest.raises(TooLarge, match="frames"):
        list(decode_frames(file, PixelBudget(350_000)))


@pytest.mark.parametrize("file", [b"\xff\x0a JPEG XL", FILES["PNG"][:20], b"%!PS-Adobe-3.0 EPSF-3.0"])
def test_what_cannot_be_decoded_is_not_clean(file):
    with pytest.raises(Unreadable):
        views(file)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::PIL.Image.DecompressionBombWarning")
@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from(list(FILES)),
    st.dictionaries(st.integers(0, 200), st.integers(0, 255), max_size=4),
    st.none() | st.integers(1, 3000),
)
def test_a_damaged_file_is_read_or_refused(kind, damage, length):
    file = bytearray(FILES[kind])
    for position, value in damage.items():
        file[position] = value
    try:
        seen = views(bytes(file[:length]))
    except (TooLarge, Unreadable):
        return
    assert all(view.dtype == np.uint8 and view.shape[2] == 3 and view.size for view in seen)
