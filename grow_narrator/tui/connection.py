"""Finding this home's running server, or starting one that lasts as long as the TUI."""

import json
import os
import subprocess
import sys
from contextlib import suppress

import httpx

from grow_narrator.host.folders import home_folder
from grow_narrator.tui.client import Client
from grow_narrator.tui.wording import TuiError

_ANNOUNCEMENT = "Serving on "


class Connection:
    """Finds or starts the server, and opens a client for it. The methods block, so they are called in a thread."""

    def __init__(self, url: str | None) -> None:
        self._url = url
        self._home = home_folder()
        self._own_server: subprocess.Popen[str] | None = None

    def open(self) -> Client:
        if self._url:
            return self._remote(self._url)
        url = self._running_server() or self._start_server()
        try:
            return Client(url, (self._home / "key").read_text("utf-8-sig").strip())
        except OSError as error:
            raise TuiError(f"Cannot read the server's key in {self._home}: {error.strerror}.") from error

    def close(self) -> None:
        if self._own_server:
            with suppress(subprocess.TimeoutExpired):
                self._own_server.communicate(timeout=10)  # This closes the server's stdin, which makes it stop.
            self._own_server.kill()
            self._own_server = None

    def leave(self) -> bool:
        """Close, and say whether that has stopped this home's only server."""
        had_own_server = self._own_server is not None
        self.close()
        return had_own_server and not self._running_server()

    def _remote(self, url: str) -> Client:
        from grow_narrator.host.errors import NetworkError
        from grow_narrator.host.network import require_lan

        try:
            url = url if "://" in url else f"http://{url}"
            require_lan(httpx.URL(url).host)
            return Client(url, os.environ.get("NARRATOR_KEY", "").strip())
        except (NetworkError, httpx.InvalidURL, UnicodeError) as error:
            raise TuiError(str(error)) from error

    def _running_server(self) -> str | None:
        for notice in (self._home / "servers").glob("*.json"):
            with suppress(OSError, ValueError, KeyError, httpx.HTTPError):
                server = json.loads(notice.read_text())
                # A killed server leaves its file behind, and another program may have taken its port. Check the
                # instance id, so that such a program is never sent the key.
                reply = httpx.head(server["url"], timeout=2, trust_env=False, verify=False)
                if reply.headers.get("X-Narrator-Instance") == server["instance"]:
                    return str(server["url"])
        return None

    def _start_server(self) -> str:
        self.close()
        log = self._home / "serve.log"
        command = [sys.executable, "-m", "grow_narrator", "serve", "--host", "127.0.0.1", "--port", "0"]
        try:
            self._home.mkdir(parents=True, exist_ok=True)
            with log.open("w") as errors:
                self._own_server = server = subprocess.Popen(
                    [*command, "--until-stdin-ends"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    text=True,
                    start_new_session=True,
                )
        except OSError as error:
            raise TuiError(f"Cannot start the server in {self._home}: {error.strerror}.") from error
        first_line = server.stdout.readline() if server.stdout else ""
        if not first_line.startswith(_ANNOUNCEMENT):
            server.wait()
            last_words = log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise TuiError(last_words or f"The server stopped at once. See {log}.")
        return first_line.removeprefix(_ANNOUNCEMENT).strip()
