"""Labelled photos, from a folder for each class or from a manifest."""

import csv
import io
from dataclasses import dataclass, replace
from pathlib import Path

from grow_narrator.verdicts.catalogue import Catalogue, as_id
from grow_narrator.verdicts.host.errors import InputError
from grow_narrator.verdicts.host.files import read_text
from grow_narrator.verdicts.host.photo_files import photos_under
from grow_narrator.verdicts.ladder import class_id

_YES, _NO = {"1", "true", "yes", "y", "x"}, {"", "0", "false", "no", "n"}


@dataclass(frozen=True)
class Sample:
    path: Path
    label: str
    crop: str = ""
    group: str = ""
    """Photos of one leaf, sitting or day. They are never split between training and testing."""
    source: str = "own"
    is_field: bool = True
    is_synthetic: bool = False
    detail: tuple[float, float, float] | None = None
    """Use only a square of the photo: its left, top and side, as shares of the short side."""


def read_dataset(location: Path, crop: str, catalogue: Catalogue) -> list[Sample]:
    samples = _read_folders(location) if location.is_dir() else read_manifest(location)
    samples = [sample for sample in samples if not sample.crop or catalogue.crop_id(sample.crop) == crop]
    if not samples:
        raise InputError(f"{location} has no labelled photos of {crop}", "Use a folder for each class, or a manifest.")
    return [replace(sample, label=class_id(sample.label, catalogue)) for sample in samples]


def _read_folders(root: Path) -> list[Sample]:
    """CLASS/photo, or CLASS/GROUP/photo. The group `synthetic` marks generated pictures."""
    samples = []
    for path in photos_under(root):
        label, *folders = path.relative_to(root).parts[:-1] or ("",)
        if not label:
            raise InputError(f"{path} is in no class folder", "Move it into the folder of its condition.")
        synthetic = "synthetic" in map(str.lower, folders)
        samples.append(
            Sample(
                path,
                label,
                group=f"{label}/{folders[0]}" if folders and not synthetic else "",
                is_synthetic=synthetic,
            )
        )
    return samples


def read_manifest(path: Path) -> list[Sample]:
    text = read_text(path)
    header = text.lstrip().partition("\n")[0]
    table = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t", key=header.count), skipinitialspace=True)
    try:
        rows = [(table.line_num, [cell.strip() for cell in row]) for row in table if any(map(str.strip, row))]
    except csv.Error as error:
        raise InputError(f"{path}, line {table.line_num}: {error}", "Save it as CSV.") from error
    columns = [as_id(name) for name in rows[0][1]] if rows else []
    if missing := {"path", "label"}.difference(columns):
        raise InputError(
            f"{path} has no column named {' or '.join(sorted(missing))}",
            "Put the column names on its first line.",
        )
    return [_sample(dict(zip(columns, cells, strict=False)), path, line) for line, cells in rows[1:]]


def _sample(row: dict[str, str], manifest: Path, line: int) -> Sample:
    where = f"{manifest}, line {line}"
    domain, synthetic = as_id(row.get("domain") or "field"), row.get("synthetic", "").lower()
    if not row.get("path") or not row.get("label"):
        raise InputError(f"{where}: the path or the label is empty", "Fill it in, or remove the row.")
    if domain not in ("field", "lab", "fixed_camera"):
        raise InputError(f"{where}: the domain is {domain!r}", "Use field, lab or fixed_camera.")
    if synthetic not in _YES | _NO:
        raise InputError(f"{where}: synthetic is {synthetic!r}", "Use yes or no.")
    photo = manifest.parent / row["path"].replace("\\", "/")
    return Sample(
        photo,
        row["label"],
        row.get("crop", ""),
        row.get("group", ""),
        row.get("source") or "own",
        domain == "field",
        synthetic in _YES,
    )
