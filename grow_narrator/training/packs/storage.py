"""Where the user's packs are kept: in use, waiting for a golden set, or retired. Nothing is overwritten."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from grow_narrator.host.errors import PackError
from grow_narrator.vision.pack_cards import CARD_FILE, Card, pack_folders


class PackStorage:
    def __init__(self, home: Path) -> None:
        self._home = home

    def in_use(self, crop: str) -> Path | None:
        """The crop's pack, if it has one that can classify."""
        folder = pack_folders(self._home).get(crop)
        return folder if folder and Card.read(folder).kind != "none" else None

    def candidate(self, crop: str) -> Path | None:
        folder = self._home / "candidates" / crop
        return folder if (folder / CARD_FILE).exists() else None

    def is_users_own(self, folder: Path) -> bool:
        return folder.is_relative_to(self._home)

    @contextmanager
    def new_candidate(self, crop: str) -> Iterator[Path]:
        """Yield an empty folder, which becomes the crop's candidate if the block finishes."""
        try:
            self._home.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._home, prefix=".building-") as scratch:
                folder = Path(scratch) / crop
                folder.mkdir()
                yield folder
                self._move(folder, self._home / "candidates" / crop)
        except OSError as error:
            raise PackError(f"Cannot save the pack: {error}", "Check the paths and the free space.") from error

    def promote(self, crop: str) -> None:
        candidate, target = self._home / "candidates" / crop, self._home / "packs" / crop
        if (target / "catalogue.toml").exists():
            shutil.copy(target / "catalogue.toml", candidate)
        self._move(candidate, target)

    def _move(self, source: Path, target: Path) -> None:
        if target.exists():
            self._move(target, self._home / "retired" / f"{target.name}-{datetime.now():%Y%m%d-%H%M%S-%f}")
        target.parent.mkdir(exist_ok=True)
        source.rename(target)
