"""A part of a picture."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from grow_narrator.host.errors import InputError

Share = Annotated[float, Field(ge=0, le=1, strict=True, allow_inf_nan=False)]


class Region(BaseModel):
    """A box, in shares of the picture's width and height from its top left corner."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    left: Share
    top: Share
    right: Share
    bottom: Share

    @model_validator(mode="after")
    def _has_an_area(self) -> Self:
        if self.left >= self.right or self.top >= self.bottom:
            raise ValueError("left must be less than right, and top less than bottom")
        return self

    @classmethod
    def from_text(cls, text: str) -> Self:
        try:
            return cls(**dict(zip(cls.model_fields, map(float, text.split(",")), strict=True)))
        except ValueError as error:
            raise InputError(
                f"{text[:60]!r} is not a region", "Give left,top,right,bottom from 0 to 1, such as 0.1,0,0.9,0.8."
            ) from error

    @property
    def place(self) -> str | None:
        """The box's position in words, such as "top left", or None if the box is too large to have one."""

        def side(start: float, end: float, first: str, last: str) -> str:
            middle = (start + end) / 2
            return "" if end - start > 0.65 or 0.4 <= middle <= 0.6 else first if middle < 0.4 else last

        words = f"{side(self.top, self.bottom, 'top', 'bottom')} {side(self.left, self.right, 'left', 'right')}"
        return words.strip() or ("middle" if max(self.right - self.left, self.bottom - self.top) <= 0.65 else None)

    def before(self, orientation: int) -> Self:
        """Where this part lay before its picture was turned upright by this EXIF orientation."""
        left, right = (1 - self.right, 1 - self.left) if orientation in (2, 3, 6, 7) else (self.left, self.right)
        top, bottom = (1 - self.bottom, 1 - self.top) if orientation in (3, 4, 7, 8) else (self.top, self.bottom)
        if orientation in (5, 6, 7, 8):
            left, top, right, bottom = top, left, bottom, right
        return self.model_copy(update={"left": left, "top": top, "right": right, "bottom": bottom})

    def box(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Left, top, right and bottom in pixels. The box is at least one pixel each way."""
        left, top = min(round(self.left * width), width - 1), min(round(self.top * height), height - 1)
        return left, top, max(round(self.right * width), left + 1), max(round(self.bottom * height), top + 1)
