"""Where things live. Asking for a path creates nothing."""

import os
from pathlib import Path

import platformdirs

APP_NAME = "grow-narrator"


def user_path(typed: str | Path) -> Path:
    """With ~ expanded. Path.expanduser would raise on ~nobody, which is just a file that does not exist."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def home_folder() -> Path:
    """Settings, the user's catalogue and packs, and the store of finished narrations."""
    return user_path(os.environ.get("NARRATOR_HOME") or platformdirs.user_data_path(APP_NAME))


def cache_folder() -> Path:
    """Converted models and training features: large, and safe to delete."""
    return user_path(os.environ.get("NARRATOR_CACHE_DIR") or platformdirs.user_cache_path(APP_NAME))
