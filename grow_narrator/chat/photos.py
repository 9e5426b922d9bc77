"""The verdicts on photos sent in a chat. They are cached in memory, and never stored in the history."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Sequence

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import InputError
from grow_narrator.verdicts.verdict import Verdict
from grow_narrator.vision.photo.chain import PhotoChain

MAX_PHOTOS = 4
CACHED_VERDICTS = 256

PackedPhoto = Callable[[], bytes]
"""Returns a photo's bytes. Clients resend every earlier photo on each turn, so each is unpacked only if needed."""


class ChatPhotos:
    def __init__(self, catalogue: Catalogue, chain: Callable[[], PhotoChain]) -> None:
        self._catalogue = catalogue
        self._chain = chain
        self._verdicts: OrderedDict[tuple[object, ...], Verdict] = OrderedDict()

    def verdict(self, packed: Sequence[PackedPhoto], text: str) -> Verdict:
        """One verdict for all the photos of a message. Words such as "my tomato" in its text settle the crop."""
        if len(packed) > MAX_PHOTOS:
            raise InputError(f"A message has {len(packed)} photos, and the limit is {MAX_PHOTOS}", "Send fewer.")
        photos, crops = [unpack() for unpack in packed], self._catalogue.crops_owned_in(text)
        crop = crops.pop() if len(crops) == 1 else None
        key = (crop, *(hashlib.blake2b(photo).digest() for photo in photos))
        if key not in self._verdicts:
            self._verdicts[key] = self._chain().examine(photos, crop).verdict
            if len(self._verdicts) > CACHED_VERDICTS:
                self._verdicts.popitem(last=False)
        return self._verdicts[key]
