"""Sending an alert to ntfy or a webhook on the LAN."""

from dataclasses import dataclass
from typing import Any

import httpx

from grow_narrator.narrator.tent.records import Alert, Reading
from grow_narrator.verdicts.host.errors import NetworkError
from grow_narrator.verdicts.host.lan import require_lan

TIMEOUT_SECONDS = 10
_PRIORITIES = {"opened": 4, "widened": 4, "fault": 4, "learning": 3, "cleared": 2, "fault_cleared": 2}


@dataclass(frozen=True)
class Notice:
    alert: Alert
    reading: Reading
    text: str
    jpeg: bytes | None

    def to_json(self) -> dict[str, Any]:
        return self.alert.model_dump(mode="json") | {"text": self.text, "verdict": self.reading.verdict.to_json()}


def send_to_ntfy(url: str, token: str | None, notice: Notice) -> None:
    alert = notice.alert
    # Query parameters take any text, and headers do not. ntfy would turn a literal \n into a line break.
    fields = {"title": alert.title, "priority": _PRIORITIES[alert.kind], "tags": f"seedling,id-{alert.id}"}
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    if notice.jpeg:
        with_photo = fields | {"message": notice.text, "filename": "frame.jpg"}
        # A server that keeps no attachments refuses the photo, and the words must still arrive.
        if _send("PUT", url, with_photo, headers, refusals=(400, 413), content=notice.jpeg):
            return
    _send("POST", url, fields, headers, content=notice.text.encode())


def send_to_webhook(url: str, notice: Notice) -> None:
    _send("POST", url, {}, {"Idempotency-Key": notice.alert.id}, json=notice.to_json())


def _send(
    method: str, url: str, query: dict[str, Any], headers: dict[str, str], refusals: tuple[int, ...] = (), **body: Any
) -> bool:
    """The path is a secret, so errors name only the host."""
    address = httpx.URL(url).copy_merge_params(query)
    require_lan(address.host)
    next_step = "The alert is kept, and will be sent again."
    try:
        with httpx.stream(method, address, headers=headers, timeout=TIMEOUT_SECONDS, trust_env=False, **body) as reply:
            if not reply.is_success and reply.status_code not in refusals:
                raise NetworkError(f"{address.host} answered {reply.status_code}", next_step)
            return reply.is_success
    except httpx.HTTPError as error:
        raise NetworkError(f"{address.host} did not answer ({type(error).__name__})", next_step) from None
