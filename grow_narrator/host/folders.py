"""The application's folders. Asking for a path creates nothing."""

import os
from pathlib import Path

import platformdirs

APP_NAME = "grow-narrator"


def user_path(typed: str | Path) -> Path:
    """The path with ~ expanded. Path.expanduser is avoided because it raises on an unknown user, as in ~nobody."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def home_folder() -> Path:
    """The folder for settings, the user's catalogue and packs, the history, and the cache of narrations."""
    return user_path(os.environ.get("NARRATOR_HOME") or platformdirs.user_data_path(APP_NAME))


def cache_folder() -> Path:
    """Converted models and training features: large, and safe to delete."""
    return user_path(os.environ.get("NARRATOR_CACHE_DIR") or platformdirs.user_cache_path(APP_NAME))
