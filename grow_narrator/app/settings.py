"""Settings: arguments or flags first, then NARRATOR_* variables, then settings.toml."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from grow_narrator.host.errors import SettingsError, describe_fields
from grow_narrator.host.folders import home_folder, user_path
from grow_narrator.host.names import one_of
from grow_narrator.host.user_text import read_toml, with_lower_case_names
from grow_narrator.narrator.backends.model_files import DEFAULT_MODEL
from grow_narrator.narrator.brief import Tone
from grow_narrator.narrator.language_model import ModelOptions
from grow_narrator.narrator.narration import Mode
from grow_narrator.tent.alerts.receivers import MqttOptions, Receivers, default_device_name
from grow_narrator.verdicts.ladder import Lean


def _address(*schemes: str) -> AfterValidator:
    """A validator for a URL with one of these schemes. Its error never quotes the URL, which may hold a secret."""

    def check(address: SecretStr | None) -> SecretStr | None:
        with suppress(ValueError):
            parts = urlsplit(text := address.get_secret_value() if address else "")
            if not address or (parts.scheme in schemes and parts.hostname and parts.port != 0 and text.isprintable()):
                return address
        raise ValueError(
            f"give an address such as {schemes[0]}://192.168.1.5, and write # / ? in a password as %23 %2F %3F"
        )

    return AfterValidator(check)


def _printable(secret: SecretStr | None) -> SecretStr | None:
    if secret and not re.fullmatch(r"[!-~]+", secret.get_secret_value()):
        raise ValueError("it holds a space or an unusual character")
    return secret


_PRINTABLE = AfterValidator(_printable)


def _revealed(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def _joined(names: Any) -> Any:
    return ",".join(map(str, names)) if isinstance(names, list) else names


def _default_threads() -> int:
    """At most four: an RK3588 has four big cores, and its little ones would slow them down."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 4)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="NARRATOR_", extra="forbid", frozen=True, env_ignore_empty=True)

    mode: Annotated[Mode, one_of(Mode)] | None = None
    """If unset, the mode is "free" with `server_url` or `rkllm_model`, and "guided" otherwise."""
    tone: Annotated[Tone, one_of(Tone)] = "beginner"
    model: str = Field(DEFAULT_MODEL, min_length=1)
    server_url: str | None = Field(None, pattern=r"^https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?(?:/[\w./-]*)?$")
    server_key: Annotated[SecretStr | None, _PRINTABLE] = None
    timeout_seconds: float = Field(60, gt=0, le=3600)
    threads: int = Field(default_factory=_default_threads, ge=1, le=256)
    cache: bool = True
    lean: Annotated[Lean, one_of(Lean)] = "balanced"
    npu: bool = True
    rkllm_model: Path | None = None
    rkllm_library: Path = Path("/usr/lib/librkllmrt.so")
    frame_budget_mb: float = Field(2000, ge=0)

    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8420, ge=0, le=65535)
    allowed_hosts: Annotated[str, BeforeValidator(_joined)] = ""
    """Further names by which the server may be called, as a list or separated by commas."""
    require_key: bool = False
    """Require the API key on loopback too, for a proxy or tunnel whose requests look like local ones."""
    queue_length: int = Field(16, ge=1, le=256)

    ntfy_url: Annotated[SecretStr | None, _address("http", "https")] = None
    ntfy_token: Annotated[SecretStr | None, _PRINTABLE] = None
    webhook_url: Annotated[SecretStr | None, _address("http", "https")] = None
    mqtt_url: Annotated[SecretStr | None, _address("mqtt", "mqtts")] = None
    ca_file: Path | None = None
    """The LAN's own certificate authority, for https and mqtts."""
    mqtt_prefix: str = Field("grow-narrator", pattern=r"^[\w-]+(?:/[\w-]+)*$")
    mqtt_device: str | None = Field(None, pattern=r"^[A-Za-z0-9_-]{1,40}$")
    mqtt_share_verdicts: bool = False
    mqtt_group: str | None = Field(None, pattern=r"^[A-Za-z0-9_-]{1,40}$")

    @model_validator(mode="after")
    def _a_server_takes_no_grammar(self) -> Self:
        if self.server_url and self.rkllm_model:
            raise ValueError("rkllm_model: set this or server_url, and not both")
        if (self.server_url or self.rkllm_model) and self.mode == "guided":
            other = "server_url" if self.server_url else "rkllm_model"
            raise ValueError(f"mode: 'guided' needs llama.cpp in this process, so use 'free' or unset {other}")
        return self

    @property
    def wanted_mode(self) -> Mode:
        return self.mode or ("free" if self.server_url or self.rkllm_model else "guided")

    @property
    def model_options(self) -> ModelOptions:
        return ModelOptions(
            mode=self.wanted_mode,
            name=str(self.rkllm_model or self.model),
            threads=self.threads,
            timeout_seconds=self.timeout_seconds,
            server_url=self.server_url,
            server_key=_revealed(self.server_key),
            ca_file=self._ca_path,
            rkllm_library=self.rkllm_library if self.rkllm_model else None,
        )

    @property
    def receivers(self) -> Receivers:
        mqtt = None
        if url := _revealed(self.mqtt_url):
            device = self.mqtt_device or default_device_name(home_folder())
            mqtt = MqttOptions(url, self.mqtt_prefix, device, self.mqtt_share_verdicts, self.mqtt_group)
        addresses = {"ntfy": self.ntfy_url, "webhook": self.webhook_url}
        urls = {channel: url for channel, address in addresses.items() if (url := _revealed(address))}
        return Receivers(urls, _revealed(self.ntfy_token), mqtt, self._ca_path)

    @property
    def _ca_path(self) -> Path | None:
        """A relative path starts at the home, since a service does not run in the user's working folder."""
        return home_folder().absolute() / user_path(self.ca_file) if self.ca_file else None


def load_settings(**overrides: Any) -> Settings:
    """An override of None means that it was not given."""
    path = home_folder() / "settings.toml"
    from_file = with_lower_case_names(list(read_toml(path).items())) if path.exists() else {}
    given = {key: value for key, value in overrides.items() if value is not None}
    try:
        return Settings(**(from_file | EnvSettingsSource(Settings)() | given))
    except ValidationError as error:
        raise SettingsError(
            f"Invalid setting: {describe_fields(error, Settings.model_fields)}",
            f"Correct it in the flags, the NARRATOR_* variables or {path}.",
        ) from None  # Pydantic's own report would quote a secret.
