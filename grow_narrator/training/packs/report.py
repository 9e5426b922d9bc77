"""One self-contained HTML report on a pack."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.files import write_text
from grow_narrator.training.packs.golden import GoldenRun
from grow_narrator.training.packs.scoring import Outcome, figures, mean_figures, reliability
from grow_narrator.vision.pack_cards import Card

_STOPPED = "stopped by a gate"


def format_figure(name: str, value: float) -> str:
    if value != value:
        return "n/a"
    if name == "photos":
        return f"{value:.0f}"
    return f"{value:.2f}" if name in ("names per answer", "calibration error") or "AUC" in name else f"{value:.1%}"


def write_report(
    path: Path,
    card: Card,
    runs: Sequence[Sequence[Outcome]],
    notes: list[str],
    catalogue: Catalogue,
    golden: GoldenRun | None = None,
) -> None:
    outcomes = [one for run in runs for one in run]
    confusion = Counter((one.sample.label, one.top or _STOPPED) for one in outcomes)
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    page = environment.get_template("report.html.j2").render(
        card=card,
        notes=notes,
        figures=mean_figures(runs, catalogue),
        show=format_figure,
        confusion={pair: count / len(runs) for pair, count in confusion.items()},
        truths=sorted({truth for truth, _ in confusion}),
        choices=sorted({choice for _, choice in confusion}),
        bins=reliability(outcomes),
        changes=golden.changes if golden else [],
        casts={name: figures(run, catalogue) for name, run in golden.under_casts.items()} if golden else {},
    )
    write_text(path, page)
