"""Photos through each interface: the smallest and the largest, and a folder against the bare backbone."""

import base64
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import httpx

from grow_narrator.app.narrator import Narrator
from grow_narrator.bench.inputs import SIZES, camera_sized
from grow_narrator.bench.servers import OPENAI_CHAT, our_server, post
from grow_narrator.bench.timing import (
    NARRATOR,
    Bench,
    Figures,
    cold_and_warm_ms,
    command_seconds,
    median_ms,
    ms,
    scratch_home,
    seconds,
)
from grow_narrator.host.onnx_session import OnnxSession
from grow_narrator.vision.backbone import backbone_file
from grow_narrator.vision.decode import decode
from grow_narrator.vision.preprocess import centre_square, normalise


def run(bench: Bench) -> Figures:
    figures: Figures = {}
    jpegs = {name: camera_sized(bench.photo, size) for name, size in SIZES.items()}
    with scratch_home(bench) as home:
        for name, jpeg in jpegs.items():
            (home / "photo.jpg").write_bytes(jpeg)
            figures[f"photo_of_{name}_ms"] = cold_and_warm_ms(home, "check", home / "photo.jpg")
        with our_server() as (http, _):
            for name, jpeg in jpegs.items():
                figures[f"photo_of_{name}_ms"] |= _one_photo(http, jpeg, bench.rounds)
            for total in bench.sizes(1000)[1:]:
                figures[f"{total}_photos_ms"] = _folder(http, home / str(total), jpegs["0.3_megapixels"], total)
    return figures


def _one_photo(http: httpx.Client, jpeg: bytes, rounds: int) -> dict[str, float]:
    """Time one photo through each interface. Its narration is already stored, so the language model is not timed."""
    serial = count()

    def unseen() -> str:
        """The photo in base64, with new bytes appended so that its hash misses the chat's cache of verdicts."""
        return base64.b64encode(jpeg + str(next(serial)).encode()).decode()

    def in_openai_form() -> dict[str, object]:
        part = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{unseen()}"}}
        return {"messages": [{"role": "user", "content": [part]}]}

    requests: dict[str, tuple[str, Callable[[], object]]] = {
        "rest": ("/api/v1/photos", lambda: jpeg),
        "openai": (OPENAI_CHAT, in_openai_form),
        "ollama": ("/api/generate", lambda: {"images": [unseen()]}),
    }
    return {"python": median_ms(partial(Narrator().check, jpeg), rounds)} | {
        way: ms([seconds(partial(post, http, path, body())) for _ in range(rounds + 1)][1:])
        for way, (path, body) in requests.items()
    }


def _folder(http: httpx.Client, folder: Path, jpeg: bytes, total: int) -> dict[str, float]:
    """Time a folder of photos, without narration. The command and Python each start with no model loaded."""
    folder.mkdir()
    paths = [folder / f"{number}.jpg" for number in range(total)]
    for path in paths:
        path.write_bytes(jpeg)
    narrator = Narrator()
    session, batch = OnnxSession(backbone_file(), narrator.settings.threads), normalise(centre_square(decode(jpeg)))

    def half_of_the_floor() -> float:
        return sum(seconds(lambda: session.run({"pixels": batch})) for _ in range(total // 2))

    before = half_of_the_floor()
    command = command_seconds(*NARRATOR, "check", "--json", "--no-narration", folder)
    bare = before + half_of_the_floor()
    python = seconds(lambda: list(narrator.examine_each(paths)))
    rest = sum(seconds(partial(post, http, "/api/v1/photos?narrate=false", jpeg)) for _ in paths)
    times = {"bare_backbone": bare, "command": command, "python": python, "rest_with_storing": rest}
    return {way: ms([time]) for way, time in times.items()} | {"times_the_floor": round(command / bare, 2)}
