"""Running each scenario on a healthy time-lapse, through the same code as a live camera, in a scratch history."""

import io
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Self

from grow_narrator.evals.cameras.results import Result, Step, tracks_in
from grow_narrator.evals.cameras.scenarios import GROWTH, RUN_HOURS, SCENARIOS, Moment, Scenario
from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import InputError
from grow_narrator.host.folders import user_path
from grow_narrator.host.photo_files import photos_under
from grow_narrator.tent.cameras import ARCHIVE, CameraSettings
from grow_narrator.tent.grower import GrowerActs
from grow_narrator.tent.monitor import Monitor
from grow_narrator.tent.recorder import Recorder
from grow_narrator.tent.sources.folder import FrameFile, in_time_order
from grow_narrator.tent.sources.frames import Frame, Measured, decode_view, measure_frame
from grow_narrator.tent.store.history import History
from grow_narrator.vision.photo.chain import PhotoChain

BASELINE_DAYS, RUN_DAYS = 3, RUN_HOURS // 24
SPACING = timedelta(minutes=55)
"""Closer frames are skipped, to keep a run short."""
_SETTINGS = CameraSettings(name="Time-lapse", source=ARCHIVE)


@dataclass(frozen=True)
class TimeLapse:
    name: str
    files: list[FrameFile]
    confirmed: float
    """The Unix time at which its baseline is confirmed."""

    @classmethod
    def parse(cls, given: str) -> Self:
        """`FOLDER`, or `FOLDER@FIRST..LAST` to use only the days on which its plants were well."""
        path, _, span = given.rpartition("@") if "@" in given and not Path(given).exists() else (given, "", "")
        try:
            first, last = map(date.fromisoformat, span.split("..")) if span else (date.min, date.max)
        except ValueError:
            raise InputError(f"{span!r} is no span of days", "Write one such as 2026-03-01..2026-03-09.") from None
        folder, files = user_path(path), list[FrameFile]()
        for file in in_time_order(photos_under(folder), folder):
            is_spaced = not files or file.time.timestamp() - files[-1].time.timestamp() >= SPACING.total_seconds()
            if first <= file.time.date() <= last and is_spaced:
                files.append(file)
        days = (files[-1].time.date() - files[0].time.date()).days + 1 if files else 0
        if days <= RUN_DAYS:
            raise InputError(f"{folder} has frames over {days} days", f"Give a time-lapse of {RUN_DAYS + 1} or more.")
        first_day_after = files[0].time.date() + timedelta(min(BASELINE_DAYS, days - RUN_DAYS))
        return cls(folder.name, files, datetime.combine(first_day_after, time()).timestamp())

    def hours_in(self, file: FrameFile) -> float:
        return (file.time.timestamp() - self.confirmed) / 3600


def run_scenarios(lapse: TimeLapse, chain: PhotoChain, catalogue: Catalogue, seed: int) -> Iterator[Result]:
    def measured(scenario: Scenario, file: FrameFile, moment: Moment | None) -> tuple[Frame, Measured]:
        edited = io.BytesIO()
        scenario.frame(decode_view(file.read(), _SETTINGS), moment).save(edited, "JPEG", quality=92)
        frame = Frame(edited.getvalue(), file.time, str(file.path))
        return frame, measure_frame(frame, _SETTINGS, chain)

    baselines: dict[bool, list[tuple[Frame, Measured]]] = {}
    with tempfile.TemporaryDirectory() as home:
        history = History(Path(home), catalogue, frame_budget_bytes=0)
        recorder = Recorder(history, ())
        monitor, grower = Monitor(history, recorder), GrowerActs(history, recorder)
        for scenario in SCENARIOS:
            camera = history.cameras.add(_SETTINGS.model_copy(update={"name": scenario.name}))
            if scenario.one_of_four not in baselines:
                early = [file for file in lapse.files if lapse.hours_in(file) < 0]
                baselines[scenario.one_of_four] = [measured(scenario, file, None) for file in early]
            for frame in baselines[scenario.one_of_four]:
                monitor.record_frame(camera.id, *frame)
            grower.confirm(camera.id)
            longest = lapse.hours_in(lapse.files[-1]) if scenario is GROWTH else RUN_HOURS
            raised, steps = list[tuple[str, float]](), list[Step]()
            for number, file in enumerate(lapse.files):
                if 0 <= (hours := lapse.hours_in(file)) <= longest:
                    reading_id = monitor.record_frame(camera.id, *measured(scenario, file, Moment(hours, number, seed)))
                    raised += [(alert.kind, hours) for alert in history.alerts.of_reading(reading_id)]
                    gate_hour = history.cameras.get(camera.id).state.clock.hour
                    steps.append(Step(hours, tracks_in(history.gates.load(camera.id), gate_hour)))
            opened = [hours for kind, hours in raised if kind == "opened"]
            yield Result(lapse.name, scenario, longest, opened, int("learning" in dict(raised)), steps)
