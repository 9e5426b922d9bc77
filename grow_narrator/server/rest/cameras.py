"""REST: cameras, and what the grower tells them."""

from collections.abc import Iterator
from typing import Any

from fastapi import APIRouter, Depends, Response
from fastapi.concurrency import iterate_in_threadpool
from fastapi.responses import StreamingResponse

from grow_narrator.host.errors import PhotoError
from grow_narrator.host.folders import user_path
from grow_narrator.narrator.backends.interface import AbandonedError
from grow_narrator.server.context import Abandoned, PathId, Server, needs_key
from grow_narrator.server.failures import json_lines
from grow_narrator.server.rest.models import (
    CameraChanges,
    ConfirmRequest,
    NoteRequest,
    ReplayRequest,
    SnoozeRequest,
    UndoNoteRequest,
)
from grow_narrator.tent.cameras import CameraSettings
from grow_narrator.tent.records import AddedCamera, CameraStatus
from grow_narrator.tent.replay import Replay
from grow_narrator.tent.store.frames import as_jpeg
from grow_narrator.verdicts.steps import ChainStep

router = APIRouter(tags=["cameras"])
_KEYED = [Depends(needs_key)]


@router.get("/api/v1/cameras")
def list_cameras(server: Server) -> list[CameraStatus]:
    """List each camera's current status. Those that need attention come first."""
    return server.tent.statuses()


@router.post("/api/v1/cameras", status_code=201, dependencies=_KEYED)
def add_camera(camera: CameraSettings, server: Server) -> AddedCamera:
    """Add a camera, and ask it for one picture. It is added even if that fails. Needs the key, even on loopback."""
    added, trial = server.tent.try_and_add_camera(**dict(camera))
    return AddedCamera.model_construct(**dict(server.tent.status(added.id)), trial=trial)


@router.post("/api/v1/cameras/preview", dependencies=_KEYED, response_class=Response)
def preview_camera(camera: CameraSettings, server: Server) -> Response:
    """A JPEG of what a camera with these settings would see. Needs the key."""
    return Response(as_jpeg(server.tent.pictures.preview(camera)), media_type="image/jpeg")


@router.get("/api/v1/cameras/{camera_id}")
def get_camera(camera_id: PathId, server: Server) -> CameraStatus:
    return server.tent.status(camera_id)


@router.get("/api/v1/cameras/{camera_id}/steps")
def get_camera_steps(camera_id: PathId, server: Server) -> list[ChainStep]:
    """The steps that led to the camera's current verdict, and what each decided."""
    return server.tent.steps(server.tent.status(camera_id).verdict, camera_id)


@router.patch("/api/v1/cameras/{camera_id}", dependencies=_KEYED)
def change_camera(camera_id: PathId, changes: CameraChanges, server: Server) -> CameraStatus:
    """Change a camera's settings. Needs the key. After a new rotation or region, it learns its baseline again."""
    server.tent.change_camera(camera_id, **changes.model_dump(exclude_unset=True))
    return server.tent.status(camera_id)


@router.delete("/api/v1/cameras/{camera_id}", status_code=204, dependencies=_KEYED)
def remove_camera(camera_id: PathId, server: Server) -> None:
    """Remove a camera. Its history is kept. Needs the key."""
    server.tent.remove_camera(camera_id)


@router.post("/api/v1/cameras/{camera_id}/check")
def check_now(camera_id: PathId, server: Server) -> CameraStatus:
    """Take a frame now."""
    return server.tent.check_now(camera_id)


@router.post("/api/v1/cameras/{camera_id}/confirm")
def confirm(camera_id: PathId, server: Server, request: ConfirmRequest | None = None) -> CameraStatus:
    """Confirm that the plants look well now. The camera's latest frames become its baseline."""
    return server.tent.confirm(camera_id, closes_episode=bool(request and request.closes_episode))


@router.post("/api/v1/cameras/{camera_id}/notes")
def add_note(camera_id: PathId, request: NoteRequest, server: Server) -> CameraStatus:
    """Record an ordinary event, such as training or a harvest, so that the change is not mistaken for illness."""
    return server.tent.note(camera_id, request.note, closes_episode=request.closes_episode)


@router.post("/api/v1/cameras/{camera_id}/notes/undo")
def undo_note(camera_id: PathId, server: Server, request: UndoNoteRequest | None = None) -> CameraStatus:
    """Take back the camera's latest note or confirmation, within two days."""
    return server.tent.undo_note(camera_id, request.note if request else None)


@router.post("/api/v1/cameras/{camera_id}/snooze")
def snooze(camera_id: PathId, request: SnoozeRequest, server: Server) -> CameraStatus:
    """Hold the camera's alerts back for some hours. Zero hours ends a snooze."""
    return server.tent.snooze(camera_id, request.hours)


@router.post("/api/v1/replays", dependencies=_KEYED, response_class=StreamingResponse)
def replay(request: ReplayRequest, server: Server, abandoned: Abandoned) -> StreamingResponse:
    """Replay a folder of time-lapse frames. Needs the key.

    The reply is JSON Lines: {"frame", "of"} for each frame, with "skipped" if it could not be read, and then {"done":
    true}.
    """
    tent = server.tent
    run = Replay(tent, user_path(request.folder), request.camera, request.crop, request.healthy_until)

    def lines() -> Iterator[dict[str, Any]]:
        for number, file in enumerate(run.files, 1):
            if abandoned.is_set() or server.closing.is_set():
                raise AbandonedError
            try:
                tent.narrations.write_and_store(run.read(file), abandoned)
                yield {"frame": number, "of": len(run.files)}
            except PhotoError as error:
                yield {"frame": number, "of": len(run.files), "skipped": str(error)}
        run.confirm()

    return json_lines(iterate_in_threadpool(lines()))
