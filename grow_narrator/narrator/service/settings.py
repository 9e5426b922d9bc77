"""Settings: arguments or flags first, then NARRATOR_* variables, then settings.toml."""

import os
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from grow_narrator.narrator.language.brief import Tone
from grow_narrator.narrator.language.model_files import DEFAULT_MODEL
from grow_narrator.narrator.language.writer import Mode
from grow_narrator.verdicts.host.errors import SettingsError, describe_fields
from grow_narrator.verdicts.host.files import read_toml
from grow_narrator.verdicts.host.folders import home_folder
from grow_narrator.verdicts.ladder import Lean

_ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


def _default_threads() -> int:
    """At most four: an RK3588 has four big cores, and its little ones would slow them down."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 4)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="NARRATOR_", extra="forbid", frozen=True, env_ignore_empty=True)

    mode: Annotated[Mode | None, _ANY_CASE] = None
    """Unset, it is guided, or free with a server."""
    tone: Annotated[Tone, _ANY_CASE] = "beginner"
    model: str = Field(DEFAULT_MODEL, min_length=1)
    server_url: str | None = Field(None, pattern=r"^https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?(?:/[\w./-]*)?$")
    server_key: SecretStr | None = None
    timeout_seconds: float = Field(60, gt=0, le=3600)
    threads: int = Field(default_factory=_default_threads, ge=1, le=256)
    cache: bool = True
    lean: Annotated[Lean, _ANY_CASE] = "balanced"

    @model_validator(mode="after")
    def _a_server_takes_no_grammar(self) -> Self:
        if self.server_url and self.mode == "guided":
            raise ValueError("mode: 'guided' needs a model in this process, so use 'free' or unset server_url")
        return self

    @property
    def wanted_mode(self) -> Mode:
        return self.mode or ("free" if self.server_url else "guided")


def load_settings(**overrides: Any) -> Settings:
    """An override of None means that it was not given."""
    path = home_folder() / "settings.toml"
    from_file = {key.lower(): value for key, value in read_toml(path).items()} if path.exists() else {}
    given = {key: value for key, value in overrides.items() if value is not None}
    try:
        return Settings(**(from_file | EnvSettingsSource(Settings)() | given))
    except ValidationError as error:
        raise SettingsError(
            f"Invalid setting: {describe_fields(error, Settings.model_fields)}",
            f"Correct it in the flags, the NARRATOR_* variables or {path}.",
        ) from error
