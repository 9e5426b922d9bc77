"""Labelled photos, from a folder for each class or from a manifest."""

import csv
import io
import logging
from collections import Counter
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import InputError
from grow_narrator.host.names import as_id
from grow_narrator.host.photo_files import photos_under
from grow_narrator.host.user_text import read_text
from grow_narrator.verdicts.ladder import class_id

MAX_PHOTOS = 20_000
"""The limit on a data set's size. Each photo takes 0.4 MB of memory, and is compared with every other."""
_NEEDED = {"path", "label"}
_YES, _NO = {"1", "true", "yes", "y", "x"}, {"", "0", "false", "no", "n"}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    path: Path
    label: str
    crop: str = ""
    group: str = ""
    """A name shared by photos of one leaf, sitting or day. A group is never split between training and testing."""
    source: str = "own"
    is_field: bool = True
    is_synthetic: bool = False
    detail: tuple[float, float, float] | None = None
    """Use only a square of the photo: its left, top and side, as shares of the short side."""


def read_dataset(location: Path, crop: str, catalogue: Catalogue) -> list[Sample]:
    samples = _read_folders(location) if location.is_dir() else read_manifest(location)
    crops = {typed: catalogue.crop_id(typed) or crop for typed in {sample.crop for sample in samples}}
    others = Counter(crops[sample.crop] for sample in samples if crops[sample.crop] != crop)
    if slips := get_close_matches(crop, others.keys() - catalogue.crops.keys(), cutoff=0.8):
        raise InputError(f"{location} has rows whose crop is {slips[0]!r}", f"Write {crop}, if that is what they are.")
    samples = [sample for sample in samples if crops[sample.crop] == crop]
    if not samples:
        found = f", only of {', '.join(others)[:200]}" if others else ""
        raise InputError(
            f"{location} has no labelled photos of {crop}{found}", "Use a folder for each class, or a manifest."
        )
    if len(samples) > MAX_PHOTOS:
        raise InputError(f"{location} has {len(samples):,} photos, and the limit is {MAX_PHOTOS:,}", "Use fewer.")
    if others:
        log.info("Rows of other crops are left out: %d.", others.total())
    labels = {typed: class_id(typed, catalogue) for typed in dict.fromkeys(sample.label for sample in samples)}
    return [replace(sample, label=labels[sample.label]) for sample in samples]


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
    """The header is the first line that names the needed columns, so a title may stand above it."""
    lines = list(io.StringIO(read_text(path), newline=""))
    for above, line in enumerate(lines[:20]):
        delimiter = max(",;\t", key=line.count)
        columns = [as_id(name.strip().strip('"')) for name in line.split(delimiter)]
        if _NEEDED.issubset(columns):
            return _rows(lines[above:], delimiter, path, above)
    raise InputError(f"{path} has no line that names the columns path and label", "Put those names at its top.")


def _rows(lines: list[str], delimiter: str, path: Path, above: int) -> list[Sample]:
    table = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
    samples = []
    try:
        columns = [as_id(name) for name in next(table)]
        if twice := [name for name, count in Counter(columns).items() if name and count > 1]:
            raise csv.Error(f"the column {twice[0]} is there twice")
        for row in table:
            cells = [cell.strip() for cell in row]
            if any(cells[len(columns) :]):
                raise csv.Error("it has more cells than there are columns")
            if any(cells):
                samples.append(_sample(dict(zip(columns, cells, strict=False)), path, above + table.line_num))
    except csv.Error as error:
        raise InputError(
            f"{path}, line {above + table.line_num}: {error}", "Check its quotes and separators, and save it as CSV."
        ) from error
    return samples


def _sample(row: dict[str, str], manifest: Path, line: int) -> Sample:
    where = f"{manifest}, line {line}"
    domain, synthetic = as_id(row.get("domain") or "field"), row.get("synthetic", "").lower()
    if not row.get("path") or not row.get("label"):
        raise InputError(f"{where}: the path or the label is empty", "Fill it in, or remove the row.")
    if "\0" in row["path"]:
        raise InputError(f"{where}: the path holds a control character", "Type it again.")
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
