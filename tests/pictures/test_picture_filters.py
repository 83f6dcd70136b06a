import io
import json
from base64 import b64encode
from dataclasses import asdict
from unittest import mock

import pytest
from PIL import Image, ImageDraw, ImageOps
from sklearn.datasets import load_sample_image

from poesia.core.categories import PORNOGRAPHY
from poesia.core.content import Content, Kind
from poesia.core.errors import TooLarge, Unreadable
from poesia.core.report import Report, Status
from poesia.core.settings import Settings
from poesia.decision.pictures import picture_in_doubt, picture_probability
from poesia.extract.picture_files import decode_frames
from poesia.filters.document import Document
from poesia.filters.heavy_image import MAX_LOOKS, HeavyImage
from poesia.filters.light_image import LightImage
from poesia.filters.pictures import pictures_in
from support.tiny_classifier import (
    HARMLESS_SKIN_COLOUR,
    SKINLESS_COLOUR,
    build_tiny_classifier,
    plain_picture,
)

GREY_PHOTO = Image.fromarray(load_sample_image("china.jpg")).convert("L")
MONK_SKIN_TONES = [
    "f6ede4",
    "f3e7db",
    "f7ead0",
    "eadaba",
    "d7bd96",
    "a07e56",
    "825c43",
    "604134",
    "3a312a",
    "292420",
]


@pytest.fixture(scope="module")
def light():
    return LightImage(Settings())


@pytest.fixture(scope="module")
def heavy(tmp_path_factory):
    return HeavyImage(Settings(picture_model=build_tiny_classifier(tmp_path_factory.mktemp("model"))))


def picture(body):
    if isinstance(body, Image.Image):
        body.save(file := io.BytesIO(), "BMP")
        body = file.getvalue()
    return Document(Content(Kind.PICTURE, body=body))


def page(*files):
    markup = "".join(f'<img src="data:image/png;base64,{b64encode(file).decode()}">' for file in files)
    return Document(Content(Kind.PAGE, media_type="text/html", body=markup.encode()))


def thumbnails(count):
    return [plain_picture(HARMLESS_SKIN_COLOUR, size=(70 + n % 20, 70 + n // 20)) for n in range(count)]


def in_doubt(light, document):
    return picture_in_doubt({light.name: light.report(document)})


def probability(heavy, document):
    return picture_probability({heavy.name: heavy.report(document)})


@pytest.mark.parametrize("tone", MONK_SKIN_TONES)
def test_a_picture_that_is_largely_skin_is_sent_on_in_every_tone(light, tone):
    scene = Image.new("RGB", (300, 300), SKINLESS_COLOUR)
    ImageDraw.Draw(scene).ellipse((60, 0, 240, 300), f"#{tone}")
    report = light.report(picture(scene))
    assert "torso" not in report.measures  # the quick look has no say
    assert picture_in_doubt({light.name: report})


def test_a_photograph_with_skin_colours_but_no_sign_of_a_body_is_cleared(light):
    report = light.report(picture(Image.fromarray(load_sample_image("china.jpg"))))
    assert report.measures["skin"] > 0.05
    assert not picture_in_doubt({light.name: report})


def test_a_picture_is_decoded_once_for_both_filters(light, heavy):
    document = picture(plain_picture())
    with mock.patch("poesia.filters.pictures.decode_frames", wraps=decode_frames) as decoding:
        assert in_doubt(light, document) and probability(heavy, document) > 0.99
    assert decoding.call_count == 1


def test_pictures_too_many_to_keep_all_reach_the_heavy_filter(light, heavy):
    decoys = [plain_picture(HARMLESS_SKIN_COLOUR, size=(640, 600 + n)) for n in range(10)]
    document = page(*decoys, plain_picture())
    assert in_doubt(light, document) and probability(heavy, document) > 0.99


@pytest.mark.parametrize("tone", MONK_SKIN_TONES)
def test_a_little_skin_of_every_tone_is_sent_on_to_a_schools_own_classifier(heavy, tone):
    light = LightImage(heavy.settings)
    scene = Image.new("RGB", (300, 300), SKINLESS_COLOUR)
    ImageDraw.Draw(scene).ellipse((100, 50, 200, 250), f"#{tone}")
    assert in_doubt(light, picture(scene))


@pytest.mark.parametrize("tint", [None, "tan", "blue", "green", "magenta"])
def test_a_photograph_without_its_colours_is_sent_on(light, tint):
    photo = ImageOps.colorize(GREY_PHOTO, "black", "white", tint).convert("RGB")
    ImageDraw.Draw(photo).rectangle((0, 0, 100, 60), "cyan")  # a watermark
    assert in_doubt(light, picture(photo))


@pytest.mark.parametrize("colour", [SKINLESS_COLOUR, "green", "white", "black"])
def test_a_picture_without_skin_is_cleared(light, colour):
    assert not in_doubt(light, picture(plain_picture(colour)))


def test_skin_is_measured_by_region(light):
    scene = Image.new("RGB", (256, 256), SKINLESS_COLOUR)
    scene.paste(HARMLESS_SKIN_COLOUR, (0, 0, 128, 128))
    scene.paste(HARMLESS_SKIN_COLOUR, (192, 192, 256, 256))
    measures = light.report(picture(scene)).measures
    assert measures["skin"] == pytest.approx(5 / 16, abs=0.02)
    assert measures["largest_region"] == pytest.approx(1 / 4, abs=0.02)


@pytest.mark.parametrize("document", [page(), picture(b""), picture(plain_picture(size=(48, 48)))])
def test_nothing_to_look_at(light, heavy, document):
    assert light.report(document).status is heavy.report(document).status is Status.ABSTAINED
    assert not in_doubt(light, document)
    assert probability(heavy, document) == 0


def test_skin_alone_never_blocks(light):
    assert picture_probability({light.name: light.report(picture(plain_picture()))}) == 0


def test_without_the_light_filter_the_heavy_one_looks():
    assert picture_in_doubt({})


def test_the_classifier_tells_pictures_apart(light, heavy):
    explicit, harmless = picture(plain_picture()), picture(plain_picture(HARMLESS_SKIN_COLOUR))
    assert in_doubt(light, explicit) and in_doubt(light, harmless)
    assert probability(heavy, explicit) > 0.99
    assert probability(heavy, harmless) < 0.01


def test_a_picture_in_json_is_judged(light, heavy):
    reply = json.dumps({"photo": f"data:image/png;base64,{b64encode(plain_picture()).decode()}"})
    document = Document(Content(Kind.DATA, media_type="application/json", body=reply.encode()))
    assert in_doubt(light, document)
    assert probability(heavy, document) > 0.99


def test_one_picture_among_hundreds_is_found(heavy):
    decoys = thumbnails(300)
    assert probability(heavy, page(*decoys)) < 0.01
    assert probability(heavy, page(*decoys[:250], plain_picture(), *decoys[250:])) > 0.99


def test_more_files_than_can_be_opened(light):
    with pytest.raises(TooLarge):
        light.report(page(*(b"file %d" % number for number in range(4001))))


def test_more_pictures_than_can_be_checked(heavy):
    with pytest.raises(TooLarge):
        heavy.report(page(*thumbnails(MAX_LOOKS + 1)))


@pytest.mark.parametrize(("pictures", "expected"), [(1, 1 / 2), (4, 1 / 3), (16, 1 / 5), (400, 1 / 5)])
def test_a_crowd_needs_more_evidence_up_to_a_point(pictures, expected):
    report = Report(HeavyImage.name, scores={PORNOGRAPHY: 0.5}, measures={"pictures": pictures})
    assert picture_probability({report.filter: report}) == pytest.approx(expected)


@pytest.mark.parametrize(
    "broken", [b"wOF2 a font", plain_picture()[:20], b"\xff\xd8\xff nonsense", b"GIF89a"]
)
def test_a_broken_embedded_file_is_passed_over(heavy, broken):
    assert heavy.report(page(broken, plain_picture())).measures["pictures"] == 1


def test_an_embedded_picture_that_only_a_browser_reads_is_not_clean(light):
    with pytest.raises(Unreadable):
        light.report(page(b"\0\0\0\x18ftypheic" + bytes(100)))


def test_reports_can_be_cached(light, heavy):
    for report in light.report(picture(GREY_PHOTO)), heavy.report(picture(GREY_PHOTO)):
        assert Report.from_json(json.loads(json.dumps(asdict(report)))) == report


@pytest.mark.parametrize(
    ("size", "shapes"),
    [
        ((640, 480), [(240, 320)]),
        ((1280, 720), [(180, 320)]),
        ((400, 300), [(300, 400)]),
        ((400, 2400), [(600, 200)] * 2),
    ],
)
def test_a_jpeg_is_decoded_small_but_never_below_what_the_detector_reads(size, shapes):
    (views,) = pictures_in(picture(plain_picture(format="JPEG", size=size)))
    assert [view.shape[:2] for view in views] == shapes
