"""`narrator pack`: list, train, test and import crop packs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from grow_narrator.cli import options, pack_npu
from grow_narrator.cli.options import open_narrator, open_tent
from grow_narrator.cli.terminal import print_json, progress, say

if TYPE_CHECKING:
    from grow_narrator.training.packs.manager import PackManager, PackOutcome
    from grow_narrator.vision.pack_cards import Card

app = Typer(help="List, train, test and import crop packs.", no_args_is_help=True)

Crop = Annotated[str, Option(help="The crop that the pack is for.", show_default=False)]
Photos = Annotated[
    Path, Argument(help="A folder with a subfolder for each class, or a CSV manifest.", show_default=False)
]
Report = Annotated[Path | None, Option(help="Where to write the HTML report.", show_default=False)]
Triple = tuple[float, float, float] | None

_NOTES_SHOWN = 8


@app.command("list")
def list_packs(as_json: options.Json = False) -> None:
    """Show each crop's pack, and whether it is trusted."""
    from grow_narrator.host.folders import home_folder
    from grow_narrator.vision.pack_cards import Card, pack_folders

    for crop, folder in sorted(pack_folders(home_folder()).items()):
        card = Card.read(folder)
        if as_json:
            print_json(card.model_dump(mode="json") | {"shown": not card.why_in_shadow, "folder": str(folder)})
        else:
            say(f"{crop:<10} {len(set(card.classes)):>2} classes  {_trust_summary(card)}")


@app.command()
def train(photos: Photos, crop: Crop, report: Report = None) -> None:
    """Train a pack on labelled photos."""
    _print_outcome(_manager(crop).train(photos, report))


@app.command()
def test(photos: Photos, crop: Crop, report: Report = None) -> None:
    """Judge a pack on a golden set, and promote a waiting one. Exits 1 if promotion is blocked."""
    outcome = _manager(crop).test(photos, report)
    _print_outcome(outcome)
    raise Exit(0 if outcome.in_use else 1)


@app.command()
def shadow(as_json: options.Json = False) -> None:
    """Show how each untrusted classifier has fared against your own answers."""
    from grow_narrator.tent.shadow import shadow_report

    report = shadow_report(open_tent().history)
    if as_json:
        print_json(report)
        return
    for crop, kinds in report.items():
        for evidence, tally in kinds.items():
            say(f"{crop:<10} {evidence:<24} " + ", ".join(f"{count} {outcome}" for outcome, count in tally.items()))
    if not report:
        say("Nothing to compare yet: confirm a camera, review an episode or walk through a photo.")


@app.command("import")
def import_onnx(
    model: Annotated[Path, Argument(help="An ONNX classifier in one file.", show_default=False)],
    crop: Crop,
    labels: Annotated[Path, Option(help="A text file with one label a line, in output order.", show_default=False)],
    trusted: Annotated[bool, Option("--trusted", help="Show its verdicts without a golden set.")] = False,
    side: Annotated[int | None, Option(help="Input size in pixels, if the model does not state it.")] = None,
    fit: Annotated[str | None, Option(help="crop (default) or stretch.")] = None,
    channels: Annotated[str | None, Option(help="rgb (default) or bgr.")] = None,
    mean: Annotated[
        Triple, Option(help="Subtracted from pixels scaled to 0..1. Read from the model, or ImageNet's.")
    ] = None,
    std: Annotated[Triple, Option(help="What they are then divided by. Read from the model, or ImageNet's.")] = None,
    output: Annotated[str | None, Option(help="logits or probabilities. Needed only for sigmoid outputs.")] = None,
) -> None:
    """Use your own ONNX classifier for a crop."""
    preprocessing = {
        "side": side,
        "fit": fit,
        "channels": channels,
        "mean": mean,
        "std": std,
        "output": output,
    }
    _print_outcome(_manager(crop).import_onnx(model, labels, trusted=trusted, **preprocessing))


app.command()(pack_npu.convert)
app.command()(pack_npu.parity)


def _manager(crop: str) -> "PackManager":
    from grow_narrator.training.packs.manager import PackManager

    narrator = open_narrator()
    return PackManager(narrator.home, narrator.chain, crop, progress)


def _trust_summary(card: "Card") -> str:
    if card.why_in_shadow:
        return f"not shown: {card.why_in_shadow}"
    if card.trusted_by_owner or not card.results:
        return "shown: trusted by its owner"
    results = card.results
    return (
        f"shown: right {results.right / results.answered:.1%} of the time, "
        f"answering {results.answered:.0f} of {results.field_photos} field photos"
    )


def _print_outcome(outcome: "PackOutcome") -> None:
    from grow_narrator.training.packs.report import format_figure

    for name, value in outcome.figures.items():
        say(f"{name:<32}{format_figure(name, value):>8}")
    for note in outcome.notes[:_NOTES_SHOWN]:
        say(note)
    if len(outcome.notes) > _NOTES_SHOWN:
        say(f"The report has {len(outcome.notes) - _NOTES_SHOWN} more notes.")
    if outcome.report:
        say(f"Report: {outcome.report}")
    crop = outcome.card.crop
    if outcome.in_use:
        say(f"The {crop} pack {outcome.card.version} is in use, and {_trust_summary(outcome.card)}.", "bold")
    else:
        say(
            f"The new pack waits until `narrator pack test GOLDEN_SET --crop {crop}` promotes it.",
            "bold",
        )
