"""A systemd unit that keeps `narrator serve` running."""

import getpass
import os
import sys
from pathlib import Path

from grow_narrator.host.errors import InputError
from grow_narrator.host.folders import cache_folder, home_folder

NAME = "grow-narrator.service"


def default_place() -> Path:
    if os.geteuid() == 0:
        return Path("/etc/systemd/system") / NAME
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user" / NAME


def commands_to_start() -> list[str]:
    if os.geteuid() == 0:
        return ["systemctl daemon-reload", f"systemctl enable --now {NAME}"]
    # Lingering starts a user's services at boot, with nobody logged in.
    return [
        "systemctl --user daemon-reload",
        f"systemctl --user enable --now {NAME}",
        f"sudo loginctl enable-linger {getpass.getuser()}",
    ]


def unit(host: str | None, port: int | None) -> str:
    if os.geteuid() == 0 and os.environ.get("SUDO_USER", "root") != "root":
        raise InputError("Under sudo, the service would run as root, with root's cameras", "Run this without sudo.")
    flags = [*(["--host", host] if host else []), *(["--port", str(port)] if port else [])]
    command = [_quoted(sys.executable), "-m grow_narrator serve", *(_quoted(flag).replace("$", "$$") for flag in flags)]
    return f"""\
[Unit]
Description=Grow Narrator
After=network-online.target time-sync.target
Wants=network-online.target
StartLimitIntervalSec=0

[Service]
Environment={_quoted(f"NARRATOR_HOME={home_folder().absolute()}")}
Environment={_quoted(f"NARRATOR_CACHE_DIR={cache_folder().absolute()}")}
ExecStart={" ".join(command)}
Restart=always
RestartSec=10
NoNewPrivileges=yes
UMask=0077

[Install]
WantedBy={"multi-user" if os.geteuid() == 0 else "default"}.target
"""


def _quoted(text: str) -> str:
    if not text.isprintable():
        raise InputError(f"{text!r} holds a control character", "Choose another.")
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
