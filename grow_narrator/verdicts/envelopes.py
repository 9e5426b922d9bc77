"""A verdict posted by another classifier or device, bare or as {"id", "verdict"}."""

import hashlib

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import InputError
from grow_narrator.host.user_text import parse_json
from grow_narrator.verdicts.verdict import Verdict

MAX_MESSAGE_BYTES = 64_000


def open_envelope(message: bytes, catalogue: Catalogue) -> tuple[Verdict, str | None]:
    """The verdict, and an id for spotting duplicates. With no id given, a verdict that has a time gets its hash."""
    if len(message) > MAX_MESSAGE_BYTES:
        raise InputError(f"The message is over the limit of {MAX_MESSAGE_BYTES:,} bytes", "Send one verdict.")
    fields, message_id = parse_json(message, "The message"), None
    if isinstance(fields, dict) and "verdict" in fields:
        if stray := fields.keys() & {"status", "conditions", "camera"}:
            raise InputError(f"{', '.join(sorted(stray))}: no such field beside the verdict", "Move it inside.")
        fields, message_id = fields["verdict"], fields.get("id")
    if not isinstance(message_id, str | int | None) or not 0 < len(str(message_id)) <= 200:
        raise InputError("id: this must be a whole number, or text of up to 200 characters", "Correct it.")
    verdict = Verdict.parse(fields, catalogue)
    if message_id is None and verdict.time:
        message_id = hashlib.sha256(verdict.model_dump_json().encode()).hexdigest()[:32]
    return verdict, None if message_id is None else str(message_id).encode(errors="replace").decode()
