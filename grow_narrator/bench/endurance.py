"""A watcher's memory over a long run."""

import time
from datetime import datetime, timedelta

from grow_narrator.app.narrator import Narrator
from grow_narrator.bench.inputs import NIGHT
from grow_narrator.bench.timing import (
    Bench,
    Figures,
    resident_mb,
    scratch_home,
)
from grow_narrator.evals.scenes import scene_jpeg
from grow_narrator.tent.cameras import ARCHIVE
from grow_narrator.tent.sources.frames import Frame


def run(bench: Bench) -> Figures:
    """Feed in a frame every ten minutes, twelve hours lit and twelve dark, with a small disk budget for frames."""
    with scratch_home(bench):
        tent, total = Narrator(frame_budget_mb=20).tent, bench.sizes(10_000)[-1]
        camera, start = tent.add_camera("Tent", ARCHIVE), datetime.now()
        lit, dark = [scene_jpeg(seed=seed) for seed in range(7)], scene_jpeg(light=NIGHT)
        memory, started = {}, time.perf_counter()
        for number in range(1, total + 1):
            jpeg = lit[number % 7] if number % 144 < 72 else dark
            tent.narrations.write_and_store(
                tent.intake.ingest(camera, Frame(jpeg, start + timedelta(minutes=10 * number), "drawn"))
            )
            if number == 60:
                tent.confirm(camera.id)
            if number % (total // 5) == 0:
                memory[f"after_{number}"] = resident_mb()
        return {"resident_mb": memory | {"ms_a_frame": round(1000 * (time.perf_counter() - started) / total, 1)}}
