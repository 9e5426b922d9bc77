"""A camera's frames: lit and dark, after five years, found in a crowded folder, and replayed."""

import time
from datetime import datetime, timedelta
from functools import partial
from itertools import count
from pathlib import Path

from grow_narrator.app.narrator import Narrator
from grow_narrator.bench.inputs import A_WEEK, FIVE_YEARS, NIGHT, confirmed_camera, lengthen_history
from grow_narrator.bench.servers import our_server, post
from grow_narrator.bench.timing import (
    NARRATOR,
    Bench,
    Figures,
    command_seconds,
    median_ms,
    ms,
    scratch_home,
    seconds,
)
from grow_narrator.evals.cameras.edits import side_by_side
from grow_narrator.evals.scenes import scene_jpeg, tent_scene, write_time_lapse
from grow_narrator.tent.cameras import ARCHIVE, Camera
from grow_narrator.tent.machine.state import CameraState
from grow_narrator.tent.sources.folder import scan
from grow_narrator.tent.sources.frames import Frame
from grow_narrator.tent.store.frames import as_jpeg
from grow_narrator.tent.tent import Tent
from grow_narrator.vision.preprocess import centre_square

_minutes = count(10, 10)


def run(bench: Bench) -> Figures:
    with scratch_home(bench) as home:
        narrator = Narrator()
        figures = _lit_and_dark(bench, narrator.tent) | _against_the_backbone(bench, narrator)
        return figures | _as_it_ages(bench, narrator.tent, home) | _replays(bench, home)


def _ingest_seconds(tent: Tent, camera: Camera, jpeg: bytes) -> float:
    frame = Frame(jpeg, datetime.now() + timedelta(minutes=next(_minutes)), "drawn")
    return seconds(partial(tent.intake.ingest, camera, frame))


def _lit_and_dark(bench: Bench, tent: Tent) -> Figures:
    figures: Figures = {}
    for size in ((640, 480), (1920, 1080), (3840, 2160))[: 3 if bench.large else 2]:
        camera = tent.add_camera(str(size), ARCHIVE, crop="cannabis")
        _ingest_seconds(tent, camera, scene_jpeg(size=size))
        tent.confirm(camera.id)
        pairs = [
            [_ingest_seconds(tent, camera, scene_jpeg(seed=n, size=size, light=light)) for light in ((1, 1, 1), NIGHT)]
            for n in range(2 * bench.rounds)
        ]
        lit, dark = (ms(list(times)) for times in zip(*pairs, strict=True))
        figures[f"frame_of_{size[1]}_lines"] = {"lit_ms": lit, "dark_ms": dark, "dark_share": round(dark / lit, 3)}
    return figures


def _against_the_backbone(bench: Bench, narrator: Narrator) -> Figures:
    """Time a frame of one plant and of four, each against a baseline of two days, and the one model run in it."""
    figures: Figures = {}
    tent, scenes = narrator.tent, [tent_scene(seed=seed) for seed in range(4 + 2 * bench.rounds)]
    bare = partial(narrator.chain.backbone.tokens, centre_square(scenes[0]))
    for name, pictures in {"one_plant": scenes, "four_plants": [side_by_side([one] * 4) for one in scenes]}.items():
        camera, jpegs = tent.add_camera(name, ARCHIVE), list(map(as_jpeg, pictures))
        for hours_ago in range(48, 0, -2 if bench.large else -12):
            taken = datetime.now() - timedelta(hours=hours_ago)
            tent.intake.ingest(camera, Frame(jpegs[hours_ago // 2 % 4], taken, "drawn"))
        tent.confirm(camera.id)
        pairs = [(_ingest_seconds(tent, camera, jpeg), seconds(bare)) for jpeg in jpegs[4:]]
        frame, floor = (ms(list(times)) for times in zip(*pairs, strict=True))
        figures[name] = {"frame_ms": frame, "backbone_ms": floor, "times_the_backbone": round(frame / floor, 2)}
    return figures


def _as_it_ages(bench: Bench, tent: Tent, home: Path) -> Figures:
    """Time a new frame and a folder scan as the history grows.

    The folder holds a file for each reading, in a subfolder for each day.
    """
    camera, figures, files = confirmed_camera(tent, "Old"), {}, 0
    for total in (A_WEEK, FIVE_YEARS if bench.large else 10 * A_WEEK):
        lengthen_history(tent, camera.name, total)
        for number in range(files, total):
            (day := home / "folder" / str(number // 144)).mkdir(parents=True, exist_ok=True)
            (day / f"{number}.jpg").touch()
        files, caught_up = total, CameraState(scanned_to=time.time())
        figures[f"after_{total}_frames_ms"] = {
            "new_frame": ms([_ingest_seconds(tent, camera, scene_jpeg(seed=99 + n)) for n in range(bench.rounds)]),
            "folder_scan": median_ms(partial(scan, home / "folder", caught_up, home), 3),
        }
    return figures


def _replays(bench: Bench, home: Path) -> Figures:
    figures: Figures = {}
    with our_server() as (http, _):
        keyed = {"Authorization": f"Bearer {(home / 'key').read_text().strip()}"}
        for total in bench.sizes(300)[1:]:
            write_time_lapse(folder := home / str(total), datetime(2026, 3, 1), range(total), lambda _: {})
            request = {"folder": str(folder), "camera": f"REST {total}", "healthy_until": "2026-03-01"}
            flags = ("--camera", f"Command {total}", "--healthy-until", "2026-03-01")
            figures[f"replay_of_{total}_frames_ms"] = {
                "command": ms([command_seconds(*NARRATOR, "replay", folder, *flags)]),
                "rest": ms([seconds(partial(post, http, "/api/v1/replays", request, headers=keyed))]),
            }
    return figures
