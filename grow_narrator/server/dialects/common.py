"""What both chat dialects need: clients' wrappers around a question, their housekeeping prompts, and JSON replies."""

import binascii
import json
import re
import threading
from base64 import b64decode
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from grow_narrator.chat.replies import QUESTIONS_THAT_NEED_A_CAMERA, SUGGESTED_QUESTIONS
from grow_narrator.chat.state import Turn
from grow_narrator.host.errors import InputError
from grow_narrator.narrator.checking.mentions import MentionFinder
from grow_narrator.server.context import Context, at_once

_HOUSEKEEPING: dict[str, Any] = {
    "title": "Plant check",
    "tags": ["Plants"],
    "follow_ups": [question for question in SUGGESTED_QUESTIONS if question not in QUESTIONS_THAT_NEED_A_CAMERA],
    "queries": [],
    "text": "",
}


def turn(text: str, images: Sequence[str]) -> Turn:
    return Turn(text, [partial(_unpack, image) for image in images])


def users_turns(messages: Iterable[tuple[str, Turn]]) -> list[Turn]:
    """The user's turns, from (role, message) pairs, each marked with whether it was answered.

    An empty assistant message is not an answer: clients leave one behind when a reply fails.
    """
    turns: list[Turn] = []
    for role, message in messages:
        if role.lower() == "user":
            turns.append(replace(message, answered=False))
        elif role.lower() == "assistant" and message.text.strip() and turns:
            turns[-1] = replace(turns[-1], answered=True)
    return turns


async def reply_to(
    server: Context, turns: list[Turn], abandoned: threading.Event, json_form: Any
) -> AsyncIterator[str]:
    """`turns` are the user's own. `json_form` is a schema, or anything true to ask for JSON."""
    if not turns:
        raise InputError("There is no user message", "Send one.")
    if canned := _housekeeping(turns[-1].text):
        return at_once(canned)
    pieces = await server.reply([replace(one, text=_own_words(one.text)) for one in turns], abandoned)
    if not json_form:
        return pieces
    text = "".join([piece async for piece in pieces])
    return at_once(json.dumps(dict.fromkeys(_text_fields(server.finder, json_form) or ["narration"], text)))


def word_count(text: str) -> int:
    """The count that is reported to clients as tokens, since most of a reply never passes through the model."""
    return len(text.split())


def _unpack(image: str) -> bytes:
    if re.match(r"(?!data:)[a-z]{2,10}:", image, re.IGNORECASE):
        raise InputError("This server fetches no URLs", "Send the photo itself, as base64 or a data: URL.")
    try:
        return b64decode(image.partition(",")[2] if image[:5].lower() == "data:" else image)
    except (binascii.Error, ValueError) as error:
        raise InputError("The photo is not valid base64", "Encode it again.") from error


def _housekeeping(text: str) -> str | None:
    """A fixed reply if `text` is one of Open WebUI's own requests, such as for a title or tags, and otherwise None.

    The request is recognised by the JSON key that it asks for, since its wording varies between versions.
    """
    task, history_tag, _ = text.partition("<chat_history>")
    if not (text.lstrip().startswith("### Task:") and history_tag):
        return None
    key = next((key for key in _HOUSEKEEPING if f'"{key}"' in task), None)
    return key and json.dumps({key: _HOUSEKEEPING[key]})


def _own_words(text: str) -> str:
    """The user's question, without the file lists and retrieved context that a client puts before it."""
    if text.lstrip().startswith("### Task:"):
        text = text.rpartition("</context>")[2]
    text = text.rpartition("</attached_files>")[2]
    return text.rpartition("<user_query>")[2].partition("</user_query>")[0].strip()


def _text_fields(finder: MentionFinder, schema: Any) -> list[str]:
    """The fields of a client's JSON schema that the reply may be copied into.

    Only free-text fields can be filled truthfully. One named after a condition is left out, since its name would appear
    in the reply.
    """
    properties = schema.get("properties") if isinstance(schema, dict) else None
    return [
        name
        for name, field in list(properties.items() if isinstance(properties, dict) else ())[:16]
        if isinstance(field, dict)
        and field.get("type") == "string"
        and "enum" not in field
        and re.fullmatch(r"[\w ]{1,40}", name)
        and not any(sentence.mentions for sentence in finder.read(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
    ]
