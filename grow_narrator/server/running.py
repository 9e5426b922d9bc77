"""Starting and stopping the server, and writing its address to a file where the TUI can find it."""

import json
import socket
import uuid
from collections.abc import Callable
from types import FrameType

import ifaddr
import uvicorn

from grow_narrator.app.narrator import Narrator
from grow_narrator.app.warm_up import WarmUp
from grow_narrator.host.background import on_ending
from grow_narrator.host.errors import SettingsError
from grow_narrator.host.files import write_text
from grow_narrator.host.network import is_on_lan
from grow_narrator.server.access import Access, is_loopback, stored_key
from grow_narrator.server.app import create_app
from grow_narrator.server.context import Context
from grow_narrator.server.mqtt.inbound import inbound_jobs
from grow_narrator.server.work import ModelQueue
from grow_narrator.tent.watching.duty import Duty


class Endpoint:
    """The server's listening socket, which is bound at once, and the addresses that reach it. `run` serves on it."""

    def __init__(self, narrator: Narrator) -> None:
        settings = narrator.settings
        self._narrator = narrator
        names = frozenset(name.strip().lower() for name in settings.allowed_hosts.split(",") if name.strip())
        try:
            family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
            self._socket = socket.create_server((settings.host, settings.port), family=family, backlog=512)
        except (OSError, TypeError) as error:
            raise SettingsError(
                f"Cannot listen on {settings.host}:{settings.port} ({getattr(error, 'strerror', error)})",
                "Stop the other program, or choose another --host or --port.",
            ) from error
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._address, self.port = self._socket.getsockname()[:2]
        self.access = Access(narrator.home, is_loopback(self._address), names, settings.require_key)
        stored_key(narrator.home)  # Make the key at start-up, so that a failure does not wait for the first request.

    @property
    def url(self) -> str:
        """The address at which programs on this machine reach the server."""
        return _url({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self._address, self._address), self.port)

    @property
    def phone_link(self) -> str:
        """The phone page's link. The key is in the URL's fragment, which a browser never sends in a request."""
        address = _lan_address() if self._address in ("0.0.0.0", "::") else self._address
        return f"{_url(address, self.port)}/#key={self.access.key}"

    def run(self, on_ready: Callable[[], None]) -> None:
        narrator = self._narrator
        duty = Duty(narrator.tent, narrator.settings.receivers, inbound_jobs)
        warm_up = WarmUp(narrator.screener, lambda: narrator.chain, narrator.understand, narrator.language_model)
        context = Context(
            tent=narrator.tent,
            chat=narrator.chat,
            guide=narrator.guide,
            finder=narrator.checker.finder,
            work=ModelQueue(narrator.settings.queue_length),
            access=self.access,
            warm_up=warm_up,
            instance=uuid.uuid4().hex,
            duty=duty,
        )

        class Server(uvicorn.Server):
            def handle_exit(self, sig: int, frame: FrameType | None) -> None:
                # uvicorn's own handler would raise the signal again before the cameras had been shut down.
                context.closing.set()
                self.force_exit, self.should_exit = self.should_exit, True

        config = uvicorn.Config(
            create_app(context), log_level="error", access_log=False, proxy_headers=False, timeout_graceful_shutdown=5
        )
        notice = narrator.home / "servers" / f"{self.port}.json"
        write_text(notice, json.dumps({"url": self.url, "instance": context.instance}))
        server = Server(config)
        on_ending(server.handle_exit)
        warm_up.start()
        try:
            with duty.in_background(role=str(narrator.settings.port)):
                on_ready()
                server.run([self._socket])
        finally:
            notice.unlink(missing_ok=True)
            warm_up.stop()


def _url(address: str, port: int) -> str:
    return f"http://{f'[{address}]' if ':' in address else address}:{port}"


def _lan_address() -> str:
    """This machine's likeliest LAN address. 192.168.* and 10.* come first, since 172.* is often a container bridge."""
    addresses = [ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips if isinstance(ip.ip, str)]
    usable = [address for address in addresses if is_on_lan(address) and not is_loopback(address)]
    usable.sort(key=lambda address: (not address.startswith("192.168."), not address.startswith("10.")))
    return usable[0] if usable else f"{socket.gethostname()}.local"
