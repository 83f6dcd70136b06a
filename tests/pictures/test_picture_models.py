import base64
import contextlib
import io
import os
import subprocess
import sys
from unittest import mock

import numpy as np
import onnx
import pytest
from nudenet import NudeDetector
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from scipy.special import logit
from sklearn.datasets import load_sample_image

from poesia.core.categories import PORNOGRAPHY
from poesia.core.content import Content, Kind
from poesia.core.errors import PoesiaError
from poesia.core.settings import SHIPPED_MODELS, Settings
from poesia.decision.pictures import picture_in_doubt
from poesia.filters.document import Document
from poesia.filters.heavy_image import HeavyImage
from poesia.filters.light_image import LightImage
from poesia.filters.pictures import pictures_in
from poesia.models.pictures.classifier import Classifier
from poesia.models.pictures.detector import EXPLICIT, QUICK_SIDE, Detector, as_probability, prepare
from poesia.models.pictures.skin import SkinModel
from poesia.training.skin import train_skin
from support.tiny_classifier import build_tiny_classifier


def drawn_face():
    face = Image.new("RGB", (320, 320), (200, 205, 210))
    draw = ImageDraw.Draw(face)
    draw.rectangle((60, 250, 260, 320), (40, 50, 90))
    draw.ellipse((85, 30, 235, 190), (50, 35, 25))
    draw.ellipse((95, 60, 225, 250), (215, 165, 135))
    for x in 132, 188:
        draw.line((x - 18, 120, x + 18, 120), (60, 40, 30), 6)
        draw.ellipse((x - 14, 131, x + 14, 145), "white")
        draw.ellipse((x - 7, 131, x + 7, 145), (40, 30, 25))
    draw.polygon([(160, 145), (147, 182), (173, 182)], (180, 125, 100))
    draw.ellipse((136, 200, 184, 214), (160, 80, 80))
    return face.filter(ImageFilter.GaussianBlur(5))


HARMLESS = {
    "wide": Image.fromarray(load_sample_image("china.jpg")),
    "tall": Image.fromarray(load_sample_image("flower.jpg")).rotate(90, expand=True),
    "small": Image.fromarray(load_sample_image("flower.jpg")).resize((150, 100)),
    "face": drawn_face(),
}


def document(picture):
    picture.save(file := io.BytesIO(), "PNG", compress_level=0)
    return Document(Content(Kind.PICTURE, body=file.getvalue()))


@contextlib.contextmanager
def finding(detector, found, *, fast, exact):
    def logits(confidence):
        return np.where(np.array(detector.classes) == found, logit(confidence), -30)

    with (
        mock.patch.object(detector.fast, "run", return_value=logits(fast)),
        mock.patch.object(detector.exact, "run", return_value=logits(exact)),
    ):
        yield


@pytest.fixture(scope="module")
def heavy():
    return HeavyImage(Settings())


@pytest.fixture(scope="module")
def theirs():
    detector = NudeDetector()
    detector.onnx_session = mock.Mock(wraps=detector.onnx_session)
    return detector


@pytest.mark.parametrize("name", HARMLESS)
def test_the_network_is_fed_as_its_own_package_feeds_it(theirs, name):
    picture = document(HARMLESS[name])
    theirs.detect(picture.content.body)
    (fed,) = theirs.onnx_session.run.call_args.args[1].values()
    ((view,),) = pictures_in(picture)
    np.testing.assert_allclose(prepare(view), fed[0], atol=1.5 / 255)


def test_nudenet_runs_by_default_and_a_face_does_not_count(heavy, theirs):
    face = document(HARMLESS["face"])
    (found,) = theirs.detect(face.content.body)
    confidences = heavy.model.confidences(np.asarray(HARMLESS["face"]))
    assert found["class"].startswith("FACE")
    assert confidences[found["class"]] == pytest.approx(found["score"], abs=1e-3)

    report = heavy.report(face)
    assert report.note == "NudeNet"
    estimates = heavy.model.estimates(np.asarray(HARMLESS["face"]))
    assert report.scores[PORNOGRAPHY] == as_probability(max(estimates[name] for name in EXPLICIT))
    assert 0 < report.scores[PORNOGRAPHY] < 0.001


@pytest.mark.parametrize(
    ("found", "expected"),
    [("FEMALE_BREAST_EXPOSED", 0.5), ("MALE_GENITALIA_EXPOSED", 0.5), ("MALE_BREAST_EXPOSED", 0)],
)
def test_which_detections_count(heavy, found, expected):
    detector: Detector = heavy.model
    with finding(detector, found, fast=0.75, exact=0.75):
        assert detector.probability(np.asarray(HARMLESS["small"])) == pytest.approx(expected)


@pytest.mark.parametrize(("fast", "exact"), [(0.9, 0.1), (0.35, 0.9)])
def test_a_suspicion_is_settled_without_rounding(heavy, fast, exact):
    with finding(heavy.model, "BUTTOCKS_EXPOSED", fast=fast, exact=exact):
        assert heavy.model.probability(np.asarray(HARMLESS["small"])) == pytest.approx(as_probability(exact))


@pytest.mark.parametrize(
    ("found", "is_sent_on"), [("BELLY_COVERED", True), ("ANUS_EXPOSED", True), ("FACE_MALE", False)]
)
def test_a_faint_sign_of_a_torso_gets_the_full_look_without_any_skin(heavy, found, is_sent_on):
    light = LightImage(Settings())
    with finding(heavy.model, found, fast=0.05, exact=0.05):
        report = light.report(document(Image.new("RGB", (200, 200), "blue")))
    assert picture_in_doubt({light.name: report}) is is_sent_on


@pytest.mark.parametrize("size", [(320, 320), (640, 400), (150, 220), (90, 90)])
def test_eight_bits_and_no_padding_see_what_the_exact_network_sees(heavy, size):
    pixels = np.asarray(ImageOps.pad(HARMLESS["face"], size, color="grey"))
    exact = heavy.model.confidences(pixels)
    assert max(exact.values()) > 0.25
    assert heavy.model.estimates(pixels) == pytest.approx(exact, abs=0.12)


@pytest.mark.parametrize("shape", [(1, 1), (1, 640), (640, 2), (385, 3), (33, 65)])
def test_a_view_of_any_shape_can_be_looked_at(heavy, shape):
    pixels = np.zeros((*shape, 3), np.uint8)
    assert heavy.model.probability(pixels) < 0.01 and heavy.model.glance(pixels) < 0.1


def test_damaged_weights_are_named(tmp_path):
    (weights := tmp_path / "320n.onnx").write_bytes(b"\xff nonsense")
    with mock.patch("poesia.models.pictures.detector.distribution") as package:
        package().locate_file.return_value = weights
        with pytest.raises(PoesiaError, match=r"320n\.onnx"):
            Detector()


def test_a_picture_met_again_in_another_page_is_not_looked_at_again(heavy):
    def page_with(picture):
        address = b"data:image/png;base64," + base64.b64encode(document(picture).content.body)
        return Document(Content(Kind.PAGE, body=b'<img src="%b">' % address))

    first = heavy.report(page_with(HARMLESS["small"]))
    with mock.patch.object(heavy.model, "probability", return_value=1.0):
        assert heavy.report(page_with(HARMLESS["small"])) == first
        assert heavy.report(page_with(HARMLESS["small"].rotate(90))).scores[PORNOGRAPHY] == 1


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_loading_the_detector_starts_no_thread_and_so_no_telemetry():
    script = """
import os
from poesia.models.pictures.detector import Detector
detector = Detector()
print(len(os.listdir("/proc/self/task")))
"""
    variables = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    variables["OPENBLAS_NUM_THREADS"] = "1"
    assert subprocess.check_output([sys.executable, "-c", script], env=variables) == b"1\n"


def test_the_quick_look_still_sees(heavy):
    confidences = heavy.model.estimates(np.asarray(HARMLESS["face"]), side=QUICK_SIDE)
    assert max(confidences["FACE_MALE"], confidences["FACE_FEMALE"]) > 0.25


@pytest.mark.parametrize(
    ("description", "complaint"),
    [
        ("", "explicit must list"),
        ("explicit = ", "classifier.toml"),
        ("explicit = ['porn']", "explicit must list"),
        ("explicit = [1]\nsise = 32", "sise is not a key"),
        ("explicit = [1]\nsize = '32'", "size must be"),
        ("explicit = [1]\nmean = [0.5]", "three numbers"),
        ("explicit = [1]\nstd = [0, 1, 1]", "above 0"),
        ("explicit = [1]\nlogits = 'no'", "true or false"),
        ("explicit = [1]\nsize = 64\nlogits = true", "invalid dimensions"),
        ("explicit = [2]\nsize = 32\nlogits = true", "the last is 1"),
        ("explicit = [1]\nsize = 32", "logits = true"),
    ],
)
def test_a_wrong_description_stops_the_start(tmp_path, description, complaint):
    (build_tiny_classifier(tmp_path) / "classifier.toml").write_text(description)
    with pytest.raises(PoesiaError, match=complaint):
        Classifier(tmp_path)


@pytest.mark.parametrize("name", ["model.onnx", "classifier.toml"])
def test_a_damaged_or_missing_file_is_named(tmp_path, name):
    file = build_tiny_classifier(tmp_path) / name
    for spoil in lambda: file.write_bytes(b"\xff nonsense"), file.unlink:
        spoil()
        with pytest.raises(PoesiaError, match=name):
            Classifier(tmp_path)


def test_a_classifier_is_fed_as_described(tmp_path):
    mean_of_channels = """
        <ir_version: 9, opset_import: ["" : 17]>
        means (float[1, 8, 8, 3] x) => (float[1, 3] y) { y = ReduceMean<axes = [1, 2], keepdims = 0>(x) }
    """
    onnx.save(onnx.parser.parse_model(mean_of_channels), tmp_path / "model.onnx")
    (tmp_path / "classifier.toml").write_text(
        "explicit = [0, 2]\nsize = 8\nchannels_last = true\nmean = [0.2, 0, 0]\nstd = [2, 1, 4]"
    )
    pixels = np.full((50, 70, 3), (255, 0, 102), np.uint8)
    assert Classifier(tmp_path).probability(pixels) == pytest.approx(0.8 / 2 + 0.4 / 4)


def test_a_new_description_is_a_new_version(tmp_path):
    before = Classifier(build_tiny_classifier(tmp_path)).version
    (tmp_path / "classifier.toml").write_text("explicit = [0]\nsize = 32\nlogits = true")
    assert Classifier(tmp_path).version != before


def test_training_learns_the_table_it_is_given(tmp_path):
    colours = np.random.default_rng(0).integers(0, 256, (600, 3))
    blue_is_skin = np.where(colours[:, 0] > colours[:, 2], 1, 2)
    np.savetxt(tmp_path / "table.tsv", np.column_stack([colours, blue_is_skin]), "%d", "\t", header="B G R")
    assert train_skin(tmp_path / "table.tsv", tmp_path)["skin found"] > 0.9
    trained = SkinModel(tmp_path)
    assert trained.mask(np.uint8([[40, 90, 220], [220, 90, 40]])).tolist() == [1, 0]
    assert trained.version != SkinModel(SHIPPED_MODELS).version


def test_missing_skin_files_are_named(tmp_path):
    with pytest.raises(PoesiaError, match=r"skin\.npz"):
        SkinModel(tmp_path)
    with pytest.raises(PoesiaError, match=r"table\.tsv"):
        train_skin(tmp_path / "table.tsv", tmp_path)
