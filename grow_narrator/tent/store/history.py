"""The history of one home: a store for each kind of record, all in one SQLite file."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.tent.cameras import Camera
from grow_narrator.tent.store.alerts import AlertStore
from grow_narrator.tent.store.cameras import CameraStore
from grow_narrator.tent.store.database import FRAMES_FOLDER, HISTORY_FILE, Database
from grow_narrator.tent.store.episodes import EpisodeStore
from grow_narrator.tent.store.events import EventStore, SharingStore
from grow_narrator.tent.store.examples import ExampleStore
from grow_narrator.tent.store.frames import FrameStore
from grow_narrator.tent.store.gates import GateStore
from grow_narrator.tent.store.notes import NoteStore
from grow_narrator.tent.store.readings import ReadingStore
from grow_narrator.tent.store.reviews import ReviewStore


class History:
    def __init__(self, home: Path, catalogue: Catalogue, frame_budget_bytes: int) -> None:
        self.home = home
        self.catalogue = catalogue
        self.database = database = Database(home / HISTORY_FILE)
        self.events = EventStore(database)
        self.cameras = CameraStore(database, self.events)
        self.readings = ReadingStore(database, self.events, catalogue)
        self.episodes = EpisodeStore(database, self.readings)
        self.alerts = AlertStore(database, self.cameras, self.events)
        self.notes = NoteStore(database, self.events)
        self.frames = FrameStore(home / FRAMES_FOLDER, database, frame_budget_bytes)
        self.gates = GateStore(database)
        self.reviews = ReviewStore(database)
        self.examples = ExampleStore(database, self.readings)
        self.sharing = SharingStore(database)

    def transaction(self) -> AbstractContextManager[None]:
        """An atomic transaction that shuts out every other writer. A nested one joins the outer one."""
        return self.database.transaction()

    @contextmanager
    def editing_camera(self, camera_id: int) -> Iterator[Camera]:
        """A transaction that loads a camera afresh, since another process may have changed it, and saves its state."""
        with self.transaction():
            camera = self.cameras.get(camera_id)
            yield camera
            self.cameras.save_state(camera)
