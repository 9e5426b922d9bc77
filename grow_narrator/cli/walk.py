"""`narrator walk`: find a cause by answering a few questions."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from grow_narrator.cli import options
from grow_narrator.cli.options import open_tent
from grow_narrator.cli.terminal import STATUS_STYLES, choose, print_json, result_line, say, warn


def walk(
    photo: Annotated[Path | None, Argument(help="A photo of what you are asking about.", show_default=False)] = None,
    camera: Annotated[str | None, Option(help="Ask about this camera's latest frame instead.")] = None,
    crop: Annotated[str | None, Option(help="The crop, if the picture does not settle it.")] = None,
    answer: Annotated[
        list[str] | None, Option(help='Such as pattern=drooping. Repeat it. The rest then count as "not sure".')
    ] = None,
    confirm: Annotated[
        str | None, Option(help="A cause that you have checked. The picture is kept for training.")
    ] = None,
    mode: options.Mode = None,
    tone: options.Tone = None,
    as_json: options.Json = False,
) -> None:
    """Answer up to six plain questions, and hear what they point to."""
    from grow_narrator.host.errors import InputError
    from grow_narrator.verdicts.ladder import class_id
    from grow_narrator.verdicts.walk_key import NOT_SURE

    tent = open_tent(mode=mode, tone=tone)
    confirm = confirm and class_id(confirm, tent.history.catalogue)
    if confirm and not (photo or camera):
        raise InputError("A confirmed cause needs a picture to learn from", "Give a photo or --camera.")
    about = tent.pictures.check(photo, str(photo), crop) if photo else tent.status(camera).reading if camera else None
    answers = {asked: given for asked, _, given in (pair.partition("=") for pair in answer or ())}
    while question := (step := tent.walk_throughs.step(answers, about.id if about else None, crop)).question:
        given = NOT_SURE if answer else choose(question.text, {option.id: option.text for option in question.options})
        if given is None:
            raise InputError(f"There was no answer to: {question.text}", f"Use --answer {question.id}=….")
        answers[question.id] = given
    if not (reading := step.reading) or not reading.narration:
        return
    if as_json:
        print_json(
            result_line(reading.source, reading.verdict, reading.narration) | {"id": reading.id, "answers": answers}
        )
    else:
        say(reading.summary, STATUS_STYLES.get(reading.verdict.status))
        say(reading.narration.text)
    if step.causes and not (confirm or answer):
        causes = {cause.id: f"Yes: {cause.text}" for cause in step.causes}
        confirm = choose("Have you checked, and are you sure of the cause?", causes | {"": "Not yet"})
    if confirm:
        tent.walk_throughs.confirm_cause(reading.id, confirm, crop)
    if confirm or step.kept_as_example:
        warn(f"The picture is now a training example for `narrator pack train {tent.walk_throughs.examples.manifest}`.")
