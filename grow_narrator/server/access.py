"""Who may call the server: its key, and the checks that keep other web pages out."""

import ipaddress
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from grow_narrator.host.errors import SettingsError

_LAN_NAME = re.compile(r"[\w-]+|[\w.-]+\.(?:local|lan|home\.arpa|internal)")
_PROXY_HEADER = re.compile(
    r"via|cdn-loop|.*forwarded.*|.*(?:real|client|connecting)-?ip|x-(?:original|envoy|ingress)-.*|x-scheme|tailscale-.*"
)
_OPEN_PATHS = re.compile(r"/|/docs|/openapi\.json|/(?:page|swagger)/[\w.-]+")


def stored_key(home: Path) -> str:
    """The server's key. If its file is missing, a new one is made that only its owner can read."""
    path = home / "key"
    try:
        if not path.exists():
            home.mkdir(parents=True, exist_ok=True)
            scratch = home / f"key.{secrets.token_hex(4)}.partial"
            try:
                scratch.touch(mode=0o600)
                scratch.write_text(f"{secrets.token_urlsafe(24)}\n")
                with suppress(FileExistsError):  # If two servers start at once, the first key written is kept.
                    path.hardlink_to(scratch)
            finally:
                scratch.unlink(missing_ok=True)
        key = path.read_bytes().decode("utf-8-sig", "replace").strip()
    except OSError as error:
        raise SettingsError(f"Cannot use {path}: {error.strerror}", "Make it writable, or free some space.") from error
    if not re.fullmatch(r"[!-~]{16,200}", key):
        raise SettingsError(f"{path} holds no key of 16 or more characters", "Delete it, and a new one is made.")
    return key


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _came_through_a_proxy(headers: Headers, http_version: str) -> bool:
    """A proxy in front of loopback opens it to whoever can reach the proxy.

    One that adds no header may still show itself by the name that it passes on, or, as nginx may, by HTTP/1.0.
    """
    is_called_by_another_name = not is_loopback(_host_name(headers.get("host", "")))
    return any(map(_PROXY_HEADER.fullmatch, headers)) or is_called_by_another_name or http_version == "1.0"


@dataclass(frozen=True)
class Access:
    home: Path
    on_loopback: bool
    allowed_hosts: frozenset[str]
    always_needs_key: bool = False

    @property
    def key(self) -> str:
        """The key is read from its file each time, so that deleting or changing the file takes effect at once."""
        return stored_key(self.home)

    def has_key(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode(), self.key.encode())

    def refusal(self, method: str, path: str, headers: Headers, http_version: str = "1.1") -> tuple[int, str] | None:
        host = headers.get("host", "").lower()
        if not self._is_our_name(host):
            return 403, "This server does not answer to that host name. Add it to the allowed_hosts setting."
        if method in ("GET", "HEAD") and _OPEN_PATHS.fullmatch(path):
            return None  # The page itself holds no data, and must load before it can read the key from its link.
        origin = headers.get("origin", f"//{host}").lower().partition("//")[2]
        if origin != host or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return 403, "Other web pages may not call this server."
        is_local = self.on_loopback and not _came_through_a_proxy(headers, http_version)
        if (self.always_needs_key or not is_local) and not self.has_key(headers):
            return 401, "This needs the server's key, as a Bearer token. `narrator serve --show-key` prints it."
        return None

    def _is_our_name(self, host: str) -> bool:
        """Whether to answer to this Host header.

        Public DNS names are refused unless they are in `allowed_hosts`, since anyone's web page could point one at this
        machine (DNS rebinding).
        """
        name = _host_name(host)
        if is_loopback(name) or name in self.allowed_hosts:
            return True
        with suppress(ValueError):
            return bool(ipaddress.ip_address(name)) and not self.on_loopback
        return not self.on_loopback and bool(_LAN_NAME.fullmatch(name))
