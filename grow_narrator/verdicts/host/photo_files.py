"""Finding the photos in a folder."""

from pathlib import Path

SUFFIXES = frozenset(".jpg .jpeg .jfif .png .webp .heic .heif .avif .tif .tiff .bmp .gif".split())  # noqa: SIM905


def photos_under(folder: Path) -> list[Path]:
    """Hidden files are left out: macOS puts a `._` twin beside each photo on a memory card."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )
