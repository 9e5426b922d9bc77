"""`narrator alerts`: testing the alert channels, and listing or discarding undelivered alerts."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Exit, Typer

from grow_narrator.cli import options
from grow_narrator.cli.options import open_narrator, open_tent
from grow_narrator.cli.terminal import print_json, say, warn

app = Typer(help="Send a test alert, and see which alerts are waiting.", no_args_is_help=True)

_STYLES = {"accepted": "green", "doubtful": "yellow", "failed": "red"}


@app.command()
def test(as_json: options.Json = False) -> None:
    """Send a test alert to each channel. Exits 1 unless all of them accept it."""
    from grow_narrator.host.errors import InputError
    from grow_narrator.tent.alerts.channels import send_test_alerts
    from grow_narrator.tent.watching.lock import WatchLock

    narrator, all_accepted = open_narrator(), True
    receivers = narrator.settings.receivers
    if not receivers.channels:
        raise InputError(
            "No channel is set, so alerts go only to the log",
            f"Set ntfy_url, webhook_url or mqtt_url in {narrator.home / 'settings.toml'}.",
        )
    for trial in send_test_alerts(receivers):
        all_accepted &= trial.outcome == "accepted"
        if as_json:
            print_json(asdict(trial))
        else:
            say(f"{trial.channel}: {trial.outcome}. {trial.detail}", _STYLES[trial.outcome])
    lock = WatchLock(narrator.home)
    if not lock.is_alive():
        warn("Real alerts are sent only while `narrator serve`, `watch` or `tui` runs, and none does now.")
    else:
        for trouble in lock.troubles_with_watching(receivers):
            warn(trouble)
    raise Exit(0 if all_accepted else 1)


@app.command("list")
def list_waiting(as_json: options.Json = False) -> None:
    """Show the alerts that a channel has not yet accepted."""
    narrator = open_narrator()
    alerts, in_use = narrator.tent.history.alerts, {"log", *narrator.settings.receivers.channels}
    waiting = [
        (channel, alert) for channel in alerts.channels_with_undelivered() for alert in alerts.undelivered(channel)
    ]
    if not waiting:
        warn("No alert is waiting.")
    for channel, alert in waiting:
        if as_json:
            print_json(alert.model_dump(mode="json") | {"channel": channel})
        else:
            say(f"{channel:<8} {alert.time:%Y-%m-%d %H:%M}  {alert.title}  [{alert.id}]")
    for channel in {channel for channel, _ in waiting} - in_use:
        warn(f"The channel {channel} is not set any more. Set it again, or run `narrator alerts discard {channel}`.")


@app.command()
def discard(channel: Annotated[str, Argument(help="ntfy, webhook or mqtt.", show_default=False)]) -> None:
    """Give up sending the alerts that wait for one channel. They stay in the history."""
    from grow_narrator.host.errors import InputError

    alerts = open_tent().history.alerts
    if not (waiting := alerts.undelivered(channel.lower())):
        raise InputError(f"No alert is waiting for {channel!r}", "See `narrator alerts list`.")
    alerts.remove_from_outbox(waiting, channel.lower())
    for alert in waiting:
        say(f"Discarded: {alert.time:%Y-%m-%d %H:%M}  {alert.title}")
