"""The work of `pack convert` and `pack parity`. A converted model is used only once it has a passing parity record."""

import random
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from grow_narrator.host.errors import InputError
from grow_narrator.host.files import write_text
from grow_narrator.host.npu import is_rk3588
from grow_narrator.host.photo_files import photos_under
from grow_narrator.training.npu import toolkit
from grow_narrator.training.npu.parity import PHOTOS_FOR_A_PASS, ModelUnderTest, compare, shortfalls
from grow_narrator.training.packs.features import Progress, no_progress
from grow_narrator.vision.runtimes import ImageModel, NpuModel, Parity, Precision, digest_of

CALIBRATION_PHOTOS = 30


def shuffled_photos(folders: Sequence[Path]) -> list[Path]:
    photos = [photo for folder in folders for photo in photos_under(folder)]
    if not photos:
        raise InputError(f"There are no photos in {', '.join(map(str, folders))}", "Give a folder of plant photos.")
    random.Random(0).shuffle(photos)
    return photos


def convert(tested: ModelUnderTest, calibrate_on: Path | None) -> Path:
    if calibrate_on:
        return toolkit.convert(
            tested.recipe, "int8", tested.inputs(shuffled_photos([calibrate_on])[-CALIBRATION_PHOTOS:])
        )
    return toolkit.convert(tested.recipe)


def check_parity(
    tested: ModelUnderTest, photos: list[Path], count: int, precision: Precision, progress: Progress = no_progress
) -> tuple[Parity, list[str]]:
    """The parity record, and the reasons why it did not pass, if any.

    A faultless run on too few photos does not pass, but is not saved, so an earlier pass is kept.
    """
    recipe, converted = tested.recipe, tested.recipe.converted(precision)
    if not converted.exists():
        raise InputError(f"There is no {converted}", "Run `narrator pack convert` on an x86-64 machine first.")
    with ExitStack() as stack:
        model: ImageModel
        if on_board := is_rk3588():
            model = stack.enter_context(closing(NpuModel(recipe, precision)))
        else:
            calibration = tested.inputs(photos[-CALIBRATION_PHOTOS:]) if precision == "int8" else []
            model = stack.enter_context(toolkit.simulated(recipe, precision, calibration))
        reference, candidate = tested.observer(tested.float_model()), tested.observer(model)
        figures = compare(reference, candidate, progress(photos[:count], "Comparing"))
    faults, too_few = shortfalls(figures), figures["photos"] < PHOTOS_FOR_A_PASS
    where = "npu" if on_board else "simulator"
    record = Parity.model_validate(
        {"passed": not faults and not too_few, "where": where, "model_digest": digest_of(converted), "figures": figures}
    )
    if faults or not too_few:
        write_text(converted.with_suffix(".json"), record.model_dump_json(indent=2))
    if too_few:
        faults.append(f"a pass takes {PHOTOS_FOR_A_PASS} readable photos")
    return record, faults
