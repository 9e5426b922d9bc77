"""The server's peak memory, with every model loaded and its queue full of the largest photos."""

import base64
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from grow_narrator.app.settings import load_settings
from grow_narrator.bench.inputs import SIZES, TWELVE_MEGAPIXELS, camera_sized, photo_formats
from grow_narrator.bench.servers import our_server, post
from grow_narrator.bench.timing import Bench, Figures, peak_resident_mb, resident_mb, scratch_home
from grow_narrator.server.bodies import MAX_BODY_BYTES


def run(bench: Bench) -> Figures:
    figures: Figures = {}
    for name, saving in photo_formats(bench.large).items():
        photo = camera_sized(bench.photo, SIZES["48_megapixels"], **saving)
        if 4 * len(photo) // 3 > MAX_BODY_BYTES:  # Base64 makes the photo a third larger.
            photo = camera_sized(bench.photo, TWELVE_MEGAPIXELS, **saving)
        chat = {"prompt": "Is it urgent?", "images": [base64.b64encode(photo).decode()]}
        with scratch_home(bench), our_server() as (http, pid):
            post(http, "/api/generate", chat)
            row = {"megabytes": round(len(photo) / 1e6, 1), "peak_after_one": peak_resident_mb(pid)}
            requests = [partial(post, http, "/api/v1/photos", photo), partial(post, http, "/api/generate", chat)]
            crowd = load_settings().queue_length  # This reads the scratch home's settings, not the user's.
            with ThreadPoolExecutor(crowd) as clients:
                list(clients.map(lambda request: request(), requests * (crowd // 2)))
            figures[f"server_mb_with_{name}"] = row | {"peak": peak_resident_mb(pid), "afterwards": resident_mb(pid)}
    return figures
