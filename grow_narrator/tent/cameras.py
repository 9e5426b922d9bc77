"""A camera and its settings."""

import re
import unicodedata
from typing import Annotated, Any, Literal, Self
from urllib.parse import SplitResult, urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, ValidationError, field_validator

from grow_narrator.host.errors import InputError, describe_fields
from grow_narrator.host.folders import user_path
from grow_narrator.tent.labels import SOURCES
from grow_narrator.tent.machine.state import CameraState
from grow_narrator.tent.records import SourceKind
from grow_narrator.verdicts.region import Region

ARCHIVE, POSTED = "archive:", "posted:"
"""The `source` of a replayed time-lapse, and of a camera whose verdicts another classifier posts."""
_PI_CAMERA = re.compile(r"rpicam:[0-9]?")
_KINDS: dict[str, SourceKind] = {"http": "http", "https": "http", "rtsp": "rtsp", "rtsps": "rtsp"}


def normalised_name(name: str) -> str:
    """The name with its spaces and accents normalised, since macOS stores an accent apart from its letter."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def _split(address: str) -> SplitResult:
    """A # in a login, or in a query such as password=leaf#42, is part of a password and does not end the address."""
    address = re.sub(r"(?<=://)[^/?]*@", lambda login: login[0].replace("#", "%23"), address, count=1)
    if address.lower().startswith("http"):
        address = re.sub(r"\?.*", lambda query: query[0].replace("#", "%23"), address)
    return urlsplit(address)


def _tidy_name(name: str) -> str:
    if not (name := normalised_name(name)) or not name.isprintable():
        raise ValueError("give some printable text")
    return name


HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
HeaderValue = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[ -~]{1,4000}$")]


class CameraSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    name: Annotated[str, Field(max_length=80), AfterValidator(_tidy_name)]
    source: str = Field(
        min_length=1,
        max_length=2000,
        repr=False,
        description=f"Where its pictures come from: {SOURCES}.",
    )
    crop: str | None = Field(None, max_length=80)
    every_minutes: float = Field(10, ge=0.01, le=24 * 60)
    headers: dict[HeaderName, HeaderValue] = Field({}, max_length=16, repr=False)
    rotation: Literal[0, 90, 180, 270] = Field(0, description="Degrees clockwise.")
    region: Region | None = Field(None, description="The part of the turned picture to watch.")

    @field_validator("source")
    @classmethod
    def _known_kind(cls, source: str) -> str:
        source = source.strip()
        if not source:
            raise ValueError(f"give {SOURCES}")
        if not source.isprintable():
            raise ValueError("it holds a control character")
        if "://" not in source:
            return (
                source
                if source in (ARCHIVE, POSTED) or _PI_CAMERA.fullmatch(source)
                else str(user_path(source).absolute())
            )
        try:
            address = _split(source)
            usable = address.scheme in _KINDS and address.hostname and address.port != 0
        except ValueError:  # The ValueError's own message would quote part of the password.
            usable = False
        if not usable:
            raise ValueError("use http(s):// or rtsp:// and a host, and write / ? in a password as %2F %3F")
        return source

    @classmethod
    def parse(cls, **fields: Any) -> Self:
        try:
            return cls(**{name: value for name, value in fields.items() if value is not None})
        except ValidationError as error:
            raise InputError(f"Invalid camera: {describe_fields(error, cls.model_fields)}", "Correct that.") from None

    @property
    def kind(self) -> SourceKind:
        if self.source in (ARCHIVE, POSTED):
            return "archive" if self.source == ARCHIVE else "posted"
        if "://" in self.source:
            return _KINDS[self.address.scheme]
        if _PI_CAMERA.fullmatch(self.source):
            return "rpicam"
        return "usb" if self.source.startswith(("/dev/video", "/dev/v4l/")) else "folder"

    @property
    def address(self) -> SplitResult:
        """The source of a network camera."""
        return _split(self.source)

    @property
    def is_polled(self) -> bool:
        """Whether it has to be asked for each picture."""
        return self.kind not in ("folder", "archive", "posted")

    @property
    def longest_gap_seconds(self) -> float:
        """How old a polled camera's latest picture may be."""
        return max(3 * self.every_minutes * 60, 3600)

    @property
    def is_live(self) -> bool:
        return self.is_polled or self.kind == "folder"

    @property
    def has_own_gate(self) -> bool:
        """False for a camera whose verdicts another classifier posts."""
        return self.kind != "posted"

    @property
    def shown_source(self) -> str:
        """The source, safe to display. A URL's login, path and query are left out, since each may hold a password."""
        if "://" not in self.source:
            return self.source.removesuffix(":")
        return f"{self.address.scheme}://{self.address.netloc.rpartition('@')[2]}"


class Camera(BaseModel):
    id: int
    settings: CameraSettings
    state: CameraState

    @property
    def name(self) -> str:
        return self.settings.name
