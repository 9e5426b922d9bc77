"""Sending an alert to ntfy or a webhook on the LAN. Their paths are secrets, so errors name only the host."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from grow_narrator.host.errors import NetworkError, RefusedError
from grow_narrator.host.network import connection_failure, require_lan, trusting
from grow_narrator.tent.records import Alert
from grow_narrator.verdicts.verdict import Verdict

TIMEOUT_SECONDS = 10
_PRIORITIES = {"opened": 4, "widened": 4, "fault": 4, "learning": 3, "test": 3, "cleared": 2, "fault_cleared": 2}
_NEXT_STEPS = {
    401: "Check the token or password.",
    403: "Check the token or password, and that it may publish there.",
    404: "Check the address's path.",
}


@dataclass(frozen=True)
class Notice:
    """An alert as it is sent, with its narration, verdict and picture."""

    alert: Alert
    text: str
    verdict: Verdict | None = None
    """None for a test alert."""
    jpeg: bytes | None = None

    def to_json(self) -> dict[str, Any]:
        return self.alert.model_dump(mode="json") | {
            "text": self.text,
            "verdict": self.verdict and self.verdict.to_json(),
        }


class HttpReceiver:
    def __init__(self, url: str, ca_file: Path | None) -> None:
        self._address = url
        self._ca_file = ca_file

    @property
    def _url(self) -> httpx.URL:
        """The address, parsed only when it is used, so that one bad address stops no other channel."""
        try:
            return httpx.URL(self._address)
        except httpx.InvalidURL:
            raise NetworkError("An alert address has a host or port that cannot be right", "Correct it.") from None

    def send(self, notice: Notice) -> None:
        raise NotImplementedError

    def check_address(self) -> None:
        """Raise if no alert could ever arrive at an address of this form."""
        _ = self._url

    def doubt(self) -> str | None:
        """Why an alert that was accepted may still not have arrived as it should."""
        return None

    def check_connection(self) -> None:
        """Raise if the server cannot be reached. Only its front page is requested, so no webhook is triggered."""
        self._request("HEAD", self._url.copy_with(raw_path=b"/"))

    def _request(self, method: str, url: httpx.URL, **request: Any) -> httpx.Response:
        """The reply's status and headers. Its body is never read, so its size does not matter."""
        require_lan(url.host)
        verify = trusting(self._ca_file) if url.scheme == "https" else False
        try:
            with httpx.stream(method, url, timeout=TIMEOUT_SECONDS, trust_env=False, verify=verify, **request) as reply:
                return reply
        except httpx.HTTPError as error:
            failure = connection_failure(url.host, error)
            if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                raise failure from None
            # The server took the connection, so the trouble may lie with this one message.
            raise RefusedError(failure.cause, failure.next_step) from None

    def _require_success(self, reply: httpx.Response) -> None:
        cause = f"{self._url.host} answered {reply.status_code}"
        if reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
            raise NetworkError(cause, "It limits how fast messages may come.")
        if reply.has_redirect_location:
            raise RefusedError(cause, "Redirects are not followed, so give the final address.")
        if not reply.is_success:
            raise RefusedError(cause, _NEXT_STEPS.get(reply.status_code, "See its log."))


class Ntfy(HttpReceiver):
    def __init__(self, url: str, token: str | None, ca_file: Path | None) -> None:
        # Trailing slashes are removed, since ntfy does not recognise a topic that has one.
        super().__init__(re.sub(r"/+(?=\?|$)", "", url, count=1), ca_file)
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def check_address(self) -> None:
        if not re.fullmatch(r"[-_A-Za-z0-9]{1,64}", self._url.path.rpartition("/")[2]):
            raise NetworkError(
                "ntfy_url does not end in a topic of up to 64 letters, digits, - and _",
                "Give an address such as http://192.168.1.5:8080/plants.",
            )

    def doubt(self) -> str | None:
        if self._url.path.count("/") == 1:
            return None
        return (
            "Unless a proxy takes the first part off this path, ntfy reads that as the topic and the rest as one "
            "message's id, so that each alert replaces the last. End the address at the topic."
        )

    def send(self, notice: Notice) -> None:
        self.check_address()
        alert, reply = notice.alert, None
        # These fields go in the query, since HTTP headers cannot carry arbitrary text.
        fields: dict[str, str | int] = {
            "title": alert.title,
            "priority": _PRIORITIES[alert.kind],
            "tags": f"seedling,id-{alert.id}",
        }
        url = self._url.copy_merge_params(fields)
        if notice.jpeg:
            with_photo = url.copy_merge_params({"message": notice.text, "filename": "frame.jpg"})
            # A server may keep no attachments, or be out of room for them, and the words must still arrive.
            with suppress(RefusedError):
                reply = self._request("PUT", with_photo, headers=self._headers, content=notice.jpeg)
        if not (reply and reply.is_success):
            reply = self._request("POST", url, headers=self._headers, content=notice.text.encode())
        self._require_success(reply)
        if "html" in reply.headers.get("content-type", ""):
            raise RefusedError(f"{url.host} answered with a web page, and ntfy does not", "Check ntfy_url's port.")


class Webhook(HttpReceiver):
    def send(self, notice: Notice) -> None:
        headers = {"Idempotency-Key": notice.alert.id}
        self._require_success(self._request("POST", self._url, headers=headers, json=notice.to_json()))

    def doubt(self) -> str | None:
        """Detect a webhook id that Home Assistant does not know.

        It answers 200 to a POST for any id, but answers 405 to a GET only for an id that it knows.
        """
        if "/api/webhook/" not in self._url.path or not self._request("GET", self._url).is_success:
            return None
        return (
            "Home Assistant accepts any webhook id, and does not seem to know this one. "
            "Check the id, and that your automation ran."
        )
