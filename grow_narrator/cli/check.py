"""`narrator check`: photo to verdict to prose."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from grow_narrator.cli import options
from grow_narrator.cli.options import open_narrator
from grow_narrator.cli.terminal import console, progress, warn

if TYPE_CHECKING:
    from grow_narrator.vision.photo.chain import Examination


def check(
    photos: Annotated[list[Path], Argument(help="Photos, or folders of them.", show_default=False)],
    crop: Annotated[str | None, Option(help="Say which crop it is, instead of having it recognised.")] = None,
    together: Annotated[bool, Option("--together", help="Take all the photos as one plant, for one verdict.")] = False,
    no_narration: Annotated[bool, Option("--no-narration", help="Give only the verdict.")] = False,
    heat_maps: Annotated[
        Path | None, Option(help="Save pictures of where the classifier looked in this folder.")
    ] = None,
    lean: Annotated[str | None, Option(help="fewer_misses, balanced (default) or fewer_false_alarms.")] = None,
    mode: options.Mode = None,
    tone: options.Tone = None,
    model: options.Model = None,
    server: options.Server = None,
    no_cache: options.NoCache = False,
    as_json: options.Json = False,
) -> None:
    """Read leaf photos, and say what they show."""
    from grow_narrator.cli.readings import ReadingPrinter
    from grow_narrator.host.errors import InputError
    from grow_narrator.host.photo_files import photos_under

    narrator = open_narrator(mode=mode, tone=tone, model=model, server_url=server, lean=lean, no_cache=no_cache)
    printer = ReadingPrinter(narrator.catalogue, as_json)
    crop = crop and narrator.chain.known_crop(crop)
    files: list[Path] = []
    for path in photos:
        with printer.one_input(str(path)):
            found = photos_under(path) if os.path.isdir(path) else [path]  # noqa: PTH112  (Path.is_dir can raise)
            if not found:
                raise InputError(f"{path} holds no photos", "Use JPEG, PNG, WebP or HEIC files.")
            files += found
    if together and printer.has_failed:  # With an input missing, the remaining photos might wrongly give an all-clear.
        raise printer.exit()

    examinations = narrator.examine_each(files, crop)
    for plant in progress([files] if together and files else [[file] for file in files], "Checking"):
        source = ", ".join(map(str, plant))
        with printer.one_input(source):
            examination = narrator.examine(*plant, crop=crop) if together else next(examinations)
            if isinstance(examination, InputError):
                raise examination
            if not as_json and console().color_system:
                from grow_narrator.cli.preview import preview

                console().print(preview(examination.pictures[0]), end="")
            if no_narration:
                printer.verdict_only(source, examination.verdict)
            else:
                printer.reply(source, narrator.conversation(examination.verdict))
            for place, stop in examination.unread.items():
                warn(f"{plant[place]} was not read: {stop.summary(narrator.catalogue).lower()}.")
            if not as_json and len(files) == 1 and not examination.verdict.is_settled:
                warn(f"To find a cause by answering a few questions: narrator walk {shlex.quote(source)}")
            if heat_maps:
                _save_evidence(examination, plant[0].stem, heat_maps)
    raise printer.exit()


def _save_evidence(examination: "Examination", name: str, folder: Path) -> None:
    from itertools import count

    from grow_narrator.host.files import saving
    from grow_narrator.vision.heat_map import spotlight

    for picture, opinion in zip(examination.pictures, examination.opinions, strict=False):
        if opinion.heat_map is not None:
            target = next(path for n in count(1) if not (path := folder / f"{name}-heat-{n}.png").exists())
            with saving(target) as scratch:
                spotlight(picture, opinion.heat_map).save(scratch, "PNG")
            warn(f"Evidence, not a reading: {target}; most similar known leaves: {', '.join(opinion.similar)}")
