"""The tent: a frame's cost, memory over a long run, and histories and camera counts small and large."""

import time
from datetime import datetime, timedelta
from functools import partial
from itertools import count

from grow_narrator.evals.bench.timing import (
    NARRATOR,
    Bench,
    Figures,
    command_seconds,
    median_ms,
    ms,
    resident_mb,
    scratch_home,
    seconds,
)
from grow_narrator.evals.scenes import scene_jpeg
from grow_narrator.narrator.service.chat import Chat, Turn
from grow_narrator.narrator.service.narrator import Narrator
from grow_narrator.narrator.service.tent import Tent
from grow_narrator.narrator.tent.cameras import ARCHIVE, Camera
from grow_narrator.narrator.tent.frames import Frame

A_WEEK, FIVE_YEARS = 7 * 144, 5 * 365 * 144
"""Of one frame every ten minutes."""
_NIGHT = (0.04, 0.04, 0.04)


def confirmed_camera(tent: Tent, name: str, wilts: bool = False) -> Camera:
    """With a day's frames, up to now."""
    camera, now = tent.add_camera(name, ARCHIVE, crop="cannabis"), datetime.now()
    for number in range(8):
        jpeg = scene_jpeg(seed=number, droop=wilts and number > 3)
        tent.ingest(camera, Frame(jpeg, now - timedelta(hours=3 * (7 - number)), "drawn"))
        if number == 2:
            tent.confirm(camera.id)
    return camera


def lengthen_history(tent: Tent, readings: int) -> None:
    """With older copies of the latest reading."""
    tent.history.database.all(
        "WITH RECURSIVE n(i) AS (SELECT max(id) + 1 FROM readings UNION ALL SELECT i + 1 FROM n WHERE i < ?) "
        "INSERT INTO readings (id, camera, time, taken, source, status, verdict) "
        "SELECT i, camera, time, taken - 600 * i, source, status, verdict "
        "FROM n, (SELECT * FROM readings WHERE evidence NOT NULL ORDER BY id DESC LIMIT 1)",
        readings,
    )


def bench_tent(bench: Bench) -> Figures:
    figures: Figures = {}
    with scratch_home(bench):
        tent = Narrator().tent
        camera, clock = confirmed_camera(tent, "Tent"), count(1)

        def ingest(jpeg: bytes) -> None:
            tent.ingest(camera, Frame(jpeg, datetime.now() + timedelta(minutes=10 * next(clock)), "drawn"))

        chat = Chat(tent.narrator)
        for name, readings in (("a_week", A_WEEK), ("100000_readings", 100_000), ("five_years", FIVE_YEARS)):
            lengthen_history(tent, readings)
            figures[f"history_of_{name}_ms"] = {
                "latest_page": median_ms(partial(tent.history.page, camera.id), 5 * bench.rounds),
                "statuses": median_ms(tent.statuses, bench.rounds),
                "is_it_better": median_ms(
                    lambda: chat.reply([Turn("Is it getting better?")], lambda _: None), bench.rounds
                ),
                "new_frame": ms([seconds(partial(ingest, scene_jpeg(seed=99 + n))) for n in range(bench.rounds)]),
                "history_command": round(1000 * command_seconds(*NARRATOR, "history")),
                "export_command": round(1000 * command_seconds(*NARRATOR, "history", "--csv")),
            }
    with scratch_home(bench):
        tent = Narrator().tent
        camera, clock = tent.add_camera("Tent", ARCHIVE, crop="cannabis"), count(1)
        for size in ((640, 480), (1920, 1080)):
            ingest(scene_jpeg(size=size))
            tent.confirm(camera.id)
            frames = [
                (scene_jpeg(seed=n, size=size), scene_jpeg(seed=n, size=size, light=_NIGHT))
                for n in range(2 * bench.rounds)
            ]
            lit, dark = (
                ms(list(times))
                for times in zip(*([seconds(partial(ingest, one)) for one in pair] for pair in frames), strict=True)
            )
            figures[f"frame_of_{size[1]}_lines"] = {"lit_ms": lit, "dark_ms": dark, "dark_share": round(dark / lit, 3)}
    return figures


def bench_endurance(bench: Bench) -> Figures:
    """Twelve lit hours and twelve dark, a frame every ten minutes, under a budget that is soon full."""
    with scratch_home(bench):
        tent, total = Narrator(frame_budget_mb=20).tent, 10_000 if bench.large else 1000
        camera, start = tent.add_camera("Tent", ARCHIVE), datetime.now()
        lit, dark = [scene_jpeg(seed=seed) for seed in range(7)], scene_jpeg(light=_NIGHT)
        memory, started = {}, time.perf_counter()
        for number in range(1, total + 1):
            jpeg = lit[number % 7] if number % 144 < 72 else dark
            tent.narrated(tent.ingest(camera, Frame(jpeg, start + timedelta(minutes=10 * number), "drawn")))
            if number == 60:
                tent.confirm(camera.id)
            if number % (total // 5) == 0:
                memory[f"after_{number}"] = resident_mb()
        return {"resident_mb": memory | {"ms_a_frame": round(1000 * (time.perf_counter() - started) / total, 1)}}
