"""Where things live. Asking for a path creates nothing."""

import os
from pathlib import Path

import platformdirs

APP_NAME = "grow-narrator"


def home_folder() -> Path:
    """Settings, the user's catalogue and packs, and the store of finished narrations."""
    return Path(os.environ.get("NARRATOR_HOME") or platformdirs.user_data_path(APP_NAME)).expanduser()


def cache_folder() -> Path:
    """Converted models and training features: large, and safe to delete."""
    return Path(os.environ.get("NARRATOR_CACHE_DIR") or platformdirs.user_cache_path(APP_NAME)).expanduser()
