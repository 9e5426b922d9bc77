"""`narrator serve`, and `narrator tui`, which starts a server of its own if none is running."""

import os
import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from grow_narrator.cli import options
from grow_narrator.cli.options import open_narrator

if TYPE_CHECKING:
    from grow_narrator.server.running import Endpoint


def serve(
    host: Annotated[str | None, Option(help="127.0.0.1 by default. 0.0.0.0 opens it to the LAN, with a key.")] = None,
    port: Annotated[int | None, Option(help="8420 by default. 0 takes any free one.")] = None,
    show_key: Annotated[bool, Option("--show-key", help="Print the key, and stop.")] = False,
    mode: options.Mode = None,
    tone: options.Tone = None,
    model: options.Model = None,
    no_cache: options.NoCache = False,
    until_stdin_ends: Annotated[bool, Option("--until-stdin-ends", hidden=True)] = False,
) -> None:
    """Watch the cameras, and serve the phone page, the REST API and chat."""
    from grow_narrator.server.access import stored_key

    narrator = open_narrator(host=host, port=port, mode=mode, tone=tone, model=model, no_cache=no_cache)
    if show_key:
        print(stored_key(narrator.home))
        return
    if until_stdin_ends:
        # Lower the priority, so that the TUI that started this server stays responsive while the model writes.
        os.nice(5)
        threading.Thread(target=_stop_when_stdin_ends, daemon=True).start()
    from grow_narrator.server.running import Endpoint

    endpoint = Endpoint(narrator)
    endpoint.run(lambda: _announce(endpoint))


def _announce(endpoint: "Endpoint") -> None:
    print(f"Serving on {endpoint.url}", flush=True)
    # Under a service manager this output is a log, where the key must not go.
    if not sys.stdout.isatty():
        print("`narrator serve --show-key` prints the key.", flush=True)
    elif endpoint.access.on_loopback:
        print(f"On this machine, open {endpoint.phone_link}\nFor a phone, add --host 0.0.0.0")
    else:
        import segno

        print(f"On a phone, scan this or open {endpoint.phone_link}")
        segno.make(endpoint.phone_link).terminal(compact=True, border=2)


def _stop_when_stdin_ends() -> None:
    """Stop the server when its stdin closes, which happens however the program that started it ends."""
    while os.read(0, 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


def tui(
    photo: Annotated[Path | None, Argument(help="Open this photo first.", show_default=False)] = None,
    url: Annotated[str | None, Option(help="Use the server at this address. NARRATOR_KEY holds its key.")] = None,
) -> None:
    """See and do everything in the terminal."""
    from grow_narrator.tui.app import NarratorApp

    NarratorApp(url, photo).run_then_warn()
