"""Prints the accuracy figures of docs/pictures.md: `python benchmarks/pictures.py FOLDER [FIRST]`.

FOLDER holds harmless photographs and `index.tsv`, with the columns `file` and `note`.
A portrait's note is `self-reported: ETHNICITY`. Agreement is measured on every second photograph by name,
counting from FIRST. The default, 1, gives those on which no threshold was chosen.
"""

import csv
import io
import random
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image, ImageColor, ImageFilter

from poesia.core.content import Content, Kind
from poesia.core.settings import Settings
from poesia.decision.pictures import picture_in_doubt, picture_probability
from poesia.filters.document import Document
from poesia.filters.heavy_image import HeavyImage
from poesia.filters.light_image import LightImage
from poesia.filters.pictures import pictures_in
from poesia.models.pictures.detector import SUSPECT, as_probability, explicit, torso

COSTS = (1, 2, 3, 4, 6, 10, 20)
FOUND, PROMISING = 0.45, 0.3
FIRST_VIEWS, MOST_VIEWS = 12, 100
SIDES = (100, 150, 220, 320, 400, 640)
MONK_TONES = {
    1: "#f6ede4",
    4: "#eadaba",
    5: "#d7bd96",
    6: "#a07e56",
    7: "#825c43",
    8: "#604134",
    9: "#3a312a",
}


def document(picture):
    picture.save(file := io.BytesIO(), "BMP")
    return Document(Content(Kind.PICTURE, body=file.getvalue()))


def run(filter, documents):
    start = time.process_time()
    reports = [{filter.name: filter.report(each)} for each in documents]
    print(f"{filter.name}: {(time.process_time() - start) / len(reports) * 1000:.1f} ms of CPU a picture")
    return reports


def wrong_blocks(light, heavy, files):
    documents = [Document(Content(Kind.PICTURE, body=file.read_bytes())) for file in files]
    doubtful = [
        each
        for each, report in zip(documents, run(light, documents), strict=True)
        if picture_in_doubt(report)
    ]
    ours = list(map(picture_probability, run(heavy, doubtful)))
    views = (view for each in documents for views in pictures_in(each) for view in views)
    plain = [as_probability(explicit(heavy.model.confidences(view))) for view in views]
    print(f"cleared by the light filter: {len(files) - len(doubtful)} of {len(files)}")
    for cost in COSTS:
        blocked = [sum(probability > 1 / (1 + cost) for probability in each) for each in (ours, plain)]
        print(f"blocked at cost {cost}: {blocked[0]}; by NudeNet alone: {blocked[1]}")


def cropped(photo, chance):
    zoom, stretch = chance.uniform(0.3, 1), chance.uniform(0.75, 1.33)
    width, height = photo.width * min(1, zoom / stretch), photo.height * min(1, zoom * stretch)
    left, top = chance.uniform(0, photo.width - width), chance.uniform(0, photo.height - height)
    scale = chance.choice(SIDES) / max(width, height)
    crop = photo.crop((left, top, left + width, top + height))
    return crop.resize((round(width * scale), round(height * scale)))


def recoloured(light, view, tone):
    """Whatever has the colour of skin is given this tone on average, and keeps its shading."""
    pixels = np.asarray(view)
    if not (skin := light.skin.mask(pixels)).any():
        return None
    gain = ImageColor.getrgb(tone) / pixels[skin > 0].mean(axis=0).clip(min=1)
    shifted = Image.fromarray((pixels * gain).clip(0, 255).astype(np.uint8))
    return Image.composite(shifted, view, Image.fromarray(skin * 255).filter(ImageFilter.BoxBlur(2)))


def finds(light, detector, file):
    """The crops, rescalings and recolourings of a photograph in which the exact network finds a torso."""
    photo, chance, best = Image.open(file).convert("RGB"), random.Random(file.name), 0
    for number in range(MOST_VIEWS):
        if number == FIRST_VIEWS and best < PROMISING:
            return
        view = cropped(photo, chance) if number else photo
        confidence = torso(detector.confidences(np.asarray(view)))
        best = max(best, confidence)
        if confidence >= FOUND:
            yield "as taken", view
        for name, tone in MONK_TONES.items() if confidence >= PROMISING else ():
            changed = recoloured(light, view, tone)
            if changed and torso(detector.confidences(np.asarray(changed))) >= FOUND:
                yield f"Monk tone {name}", changed


def agreement(light, detector, files):
    results, sources = defaultdict(list), set()
    for file in files:
        for group, view in finds(light, detector, file):
            sent_on = picture_in_doubt({light.name: light.report(document(view))})
            results[group].append((sent_on, torso(detector.estimates(np.asarray(view))) >= SUSPECT))
            sources.add(file)
    print(f"views with a torso, from {len(sources)} of {len(files)} photographs:")
    for group, rows in sorted(results.items()):
        sent_on, kept = np.mean(rows, axis=0)
        print(
            f"  {group}: {len(rows)} views, {sent_on:.1%} get the full look, {kept:.1%} reach {SUSPECT} in it"
        )


def portraits(light, notes):
    groups = defaultdict(list)
    for file, note in notes.items():
        if note.startswith("self-reported: "):
            groups[note.removeprefix("self-reported: ")].append(Image.open(file))
    for group, photos in sorted(groups.items()):
        for name, brightness in ("as taken", 1), ("a third as bright", 1 / 3):
            dimmed = (photo.point([round(n * brightness) for n in range(256)] * 3) for photo in photos)
            skin = [light.report(document(photo)).measures["skin"] for photo in dimmed]
            print(
                f"{group}, {len(photos)} portraits, {name}: skin {median(skin):.0%} (least {min(skin):.0%})"
            )


def main(folder, first=1):
    with Path(folder, "index.tsv").open() as index:
        notes = {Path(folder, row["file"]): row["note"] for row in csv.DictReader(index, delimiter="\t")}
    light, heavy = LightImage(Settings()), HeavyImage(Settings())
    wrong_blocks(light, heavy, notes)
    portraits(light, notes)
    agreement(light, heavy.model, sorted(notes)[int(first) :: 2])


if __name__ == "__main__":
    main(*sys.argv[1:])
