"""Some process always watches, one failure stays with its item, and "delivered" means accepted."""

import json
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import httpx
import pytest
import trustme

from grow_narrator.evals.scenes import scene_jpeg

SEPTORIA = {"status": "finding", "crop": "tomato", "conditions": ["septoria_leaf_spot"], "confidence": 0.8}
HEALTHY = {"status": "healthy", "crop": "tomato"}


class Receiver:
    """A webhook that answers each alert with `status_for(alert)`, and records those that it accepts."""

    def __init__(self, serve):
        self.accepted, self.status_for = [], lambda _: 200
        self.url = serve(self._answer)

    def _answer(self, handler):
        status = self.status_for(alert := json.loads(handler.body)) if handler.command == "POST" else 200
        if status == 200 and handler.command == "POST":
            self.accepted.append((alert["camera"], alert["kind"]))
        handler.send_response(status)
        handler.end_headers()


@pytest.fixture
def webhook(serve, monkeypatch):
    receiver = Receiver(serve)
    monkeypatch.setenv("NARRATOR_WEBHOOK_URL", receiver.url)
    return receiver


@pytest.fixture
def folder_camera(tent, tmp_path):
    """Its first frame raises the alert that asks for a baseline."""
    (folder := tmp_path / "frames").mkdir()
    (folder / "a.jpg").write_bytes(scene_jpeg())
    tent.add_camera("Tent", str(folder))
    return folder


@pytest.fixture
def certificates(tmp_path):
    authority = trustme.CA()
    own = authority.issue_cert("127.0.0.1")
    files = {name: tmp_path / f"{name}.pem" for name in ("ca", "cert", "key")}
    for name, blob in (("ca", authority.cert_pem), ("cert", own.cert_chain_pems[0]), ("key", own.private_key_pem)):
        blob.write_to_path(files[name])
    return files


class Ntfy:
    def __init__(self, url, process):
        self.url, self.process = url, process

    def messages(self, topic="plants"):
        with suppress(httpx.TransportError):
            return [
                json.loads(line) for line in httpx.get(f"{self.url}/{topic}/json?poll=1", trust_env=False).iter_lines()
            ]


@pytest.fixture
def start_ntfy(tmp_path, free_port, eventually):
    if not shutil.which("ntfy"):
        pytest.skip("needs ntfy")
    started = []

    def start(*flags, attachments=False):
        address = f"127.0.0.1:{free_port()}"
        (tmp_path / "ntfy.yml").touch()
        if attachments:
            flags += ("--base-url", f"http://{address}", "--attachment-cache-dir", tmp_path / "attachments")
        command = ["ntfy", "serve", "--config", tmp_path / "ntfy.yml", "--listen-http", address, *flags]
        started.append(ntfy := Ntfy(f"http://{address}", subprocess.Popen(command, stderr=subprocess.DEVNULL)))
        eventually(lambda: ntfy.messages() is not None)
        return ntfy

    yield start
    for ntfy in started:
        ntfy.process.terminate()
        ntfy.process.wait()


def doctor(cli, **variables):
    return {line["check"]: line for line in cli("doctor", "--json", **variables).lines}


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_waiting_server_takes_over(open_doors, webhook, folder_camera, eventually, ending):
    first, second = open_doors(), open_doors()
    eventually(lambda: webhook.accepted == [("Tent", "learning")])
    assert not second.http.get("/health").json()["watching"] and not second.troubles()
    first.server.process.send_signal(ending)
    first.server.process.wait()
    (folder_camera / "b.jpg").write_bytes(scene_jpeg(seed=1))
    second.post("Row", SEPTORIA)
    eventually(lambda: ("Row", "opened") in webhook.accepted, seconds=20)
    eventually(lambda: len(second.http.get("/api/v1/readings?camera_id=1").json()) == 2)
    assert second.http.get("/health").json()["watching"] and not second.troubles()


def test_a_waiting_watch_takes_over_and_home_assistant_stays_online(
    open_doors, broker, folder_camera, monkeypatch, eventually
):
    monkeypatch.setenv("NARRATOR_MQTT_URL", broker.url)
    first = open_doors()
    eventually(lambda: broker.on("/availability") == [b"online"])
    with subprocess.Popen(
        [sys.executable, "-m", "grow_narrator", "watch"], stderr=subprocess.PIPE, text=True
    ) as second:
        try:
            assert "takes over" in second.stderr.readline()
            first.server.stop()
            eventually(lambda: broker.on("/availability") == [b"online", b"offline", b"online"])
        finally:
            second.terminate()


def test_health_is_not_ok_while_the_watcher_is_suspended(open_doors, folder_camera, eventually):
    first, second = open_doors(), open_doors()
    first.server.process.send_signal(signal.SIGSTOP)
    try:
        assert "not being watched" in eventually(second.troubles, seconds=20)["watching"]
    finally:
        first.server.process.send_signal(signal.SIGCONT)
    eventually(lambda: not second.troubles())


def test_a_watcher_with_other_alert_settings_shows(open_doors, serve, eventually):
    open_doors()
    later = open_doors(NARRATOR_WEBHOOK_URL=Receiver(serve).url)
    eventually(lambda: "other alert settings" in later.troubles().get("watching", ""), seconds=10)


def test_a_name_never_breaks_a_text(doors, webhook, plain):
    doors.post("Three", SEPTORIA)
    assert "septoria" in doors.http.get("/api/v1/cameras").json()[0]["narration"]
    for verdict in (SEPTORIA, {"status": "finding", "family": "margin_necrosis"}):
        for word in set(plain.narrate(verdict | {"camera": "Row"}).text.replace(",", " ").replace(".", " ").split()):
            named = verdict | {"camera": word.capitalize(), "plant": word}
            assert plain.verify(named, plain.narrate(named).text).ok, word


def test_a_verdict_that_cannot_be_worded_holds_up_nothing(open_doors, webhook, home, blight, eventually):
    (home / "catalogue.toml").write_text('[conditions.septoria_leaf_spot]\nstep = "spray 5 ml of neem per litre"\n')
    doors = open_doors()
    assert "neem" in doors.post("Bad", SEPTORIA)["narration"]["fallback"]
    doors.post("Good", blight)
    eventually(lambda: webhook.accepted == [("Bad", "opened"), ("Good", "opened")])
    bad, good = doors.http.get("/api/v1/cameras").json()
    assert "septoria" in bad["summary"] and "look at this plant" in bad["narration"] and "blight" in good["narration"]
    assert "late blight" in (reply := doors.ask("How are my plants?")) and "neem" not in reply


@pytest.mark.parametrize("status", [400, 500])
def test_a_refused_alert_holds_up_no_other_and_shows(webhook, open_doors, cli, eventually, status):
    webhook.status_for = lambda alert: status if alert["camera"] == "First" else 200
    doors = open_doors()
    for name in ("First", "Second"):
        doors.post(name, SEPTORIA)
    eventually(lambda: webhook.accepted == [("Second", "opened")], seconds=20)
    assert f"answered {status}" in eventually(doors.troubles)["webhook"]
    if status == 400:
        assert "answered 400" in doctor(cli)["Alerts by webhook"]["detail"]
        assert [line["camera"] for line in cli("alerts", "list", "--json").lines] == ["First"]
        assert cli("alerts", "discard", "webhook").returncode == 0
    else:
        webhook.status_for = lambda _: 200
        eventually(lambda: ("First", "opened") in webhook.accepted)
    eventually(lambda: not doors.troubles())


def test_a_refused_all_clear_never_arrives_after_the_next_alarm(webhook, open_doors, eventually):
    webhook.status_for = lambda alert: 500 if alert["kind"] == "cleared" else 200
    doors = open_doors()
    doors.post("Row", SEPTORIA)
    doors.post("Row", HEALTHY)
    eventually(doors.troubles, seconds=20)
    doors.post("Row", SEPTORIA)
    eventually(lambda: not doors.troubles())
    assert webhook.accepted == [("Row", "opened"), ("Row", "opened")]


def test_an_impossible_address_stops_no_other_channel(open_doors, webhook, eventually):
    doors = open_doors(NARRATOR_NTFY_URL="http://127.0.0.999/plants")
    doors.post("Row", SEPTORIA)
    eventually(lambda: webhook.accepted and "cannot be right" in doors.troubles().get("ntfy", ""), seconds=20)


def test_a_channel_that_hangs_delays_no_other(open_doors, serve, webhook, eventually):
    release, reached = threading.Event(), threading.Event()

    def drip(handler):
        """Never finishes its answer, and is never silent for long enough to time out."""
        reached.set()
        while not release.wait(1):
            handler.wfile.write(b"H")

    doors = open_doors(NARRATOR_NTFY_URL=f"{serve(drip)}/plants")
    try:
        doors.post("First", SEPTORIA)
        eventually(reached.is_set)
        doors.post("Second", SEPTORIA)
        eventually(lambda: len(webhook.accepted) == 2, seconds=20)
    finally:
        release.set()


def test_a_publish_that_the_broker_refuses_is_kept_and_reported(start_broker, open_doors, tmp_path, cli, eventually):
    (rules := tmp_path / "rules").write_text("topic readwrite #\ntopic deny grow-narrator/devices/+/alerts\n")
    broker = start_broker(f"acl_file {rules}")
    doors = open_doors(NARRATOR_MQTT_URL=broker.url)
    doors.post("Row", SEPTORIA)
    assert "Not authorized" in eventually(doors.troubles, seconds=20)["mqtt"]
    assert broker.latest("1/state")["problem"] == "ON"
    assert cli("alerts", "test", NARRATOR_MQTT_URL=broker.url).returncode == 1
    rules.write_text("topic readwrite #\n")
    broker.process.send_signal(signal.SIGHUP)
    assert broker.latest("/alerts")["camera"] == "Row"
    eventually(lambda: not doors.troubles())


def test_watch_once_sends_by_mqtt_or_does_not_exit_0(broker, folder_camera, cli, monkeypatch, eventually):
    monkeypatch.setenv("NARRATOR_MQTT_URL", broker.url)
    monkeypatch.setenv("NARRATOR_MQTT_SHARE_VERDICTS", "true")
    broker.stop()
    done = cli("watch", "--once")
    assert done.returncode == 1 and "Connection refused" in done.stderr
    broker.start()
    eventually(lambda: broker.log().count("as observer") == 2)
    assert cli("watch", "--once").returncode == 0
    assert broker.latest("/alerts")["kind"] == "learning"
    eventually(lambda: any("/verdicts/" in topic for topic, _ in broker.messages))


@pytest.mark.parametrize("attachments", [True, False])
def test_ntfy_gets_an_alert_at_an_address_with_a_trailing_slash(start_ntfy, folder_camera, cli, attachments):
    ntfy = start_ntfy(attachments=attachments)
    assert cli("watch", "--once", NARRATOR_NTFY_URL=f"{ntfy.url}/plants/").returncode == 0
    (message,) = ntfy.messages()
    assert message["title"].startswith("Tent: ") and "still learning" in message["message"]
    assert message.get("attachment", {}).get("type") == ("image/jpeg" if attachments else None)


def test_an_ntfy_address_with_no_topic_shows_before_any_alert(start_ntfy, open_doors, cli, monkeypatch, eventually):
    monkeypatch.setenv("NARRATOR_NTFY_URL", start_ntfy().url)
    assert "topic" in eventually(open_doors().troubles, seconds=10)["ntfy"]
    assert doctor(cli)["Alerts by ntfy"]["outcome"] == "fail"


def test_a_test_alert_goes_to_each_channel(start_ntfy, broker, webhook, cli):
    ntfy = start_ntfy()
    channels = {"NARRATOR_NTFY_URL": f"{ntfy.url}/plants", "NARRATOR_MQTT_URL": broker.url}
    done = cli("alerts", "test", "--json", **channels)
    assert (done.returncode, [line["outcome"] for line in done.lines]) == (0, ["accepted"] * 3)
    assert "only a test" in ntfy.messages()[0]["message"] and broker.latest("/alerts")["kind"] == "test"
    assert webhook.accepted == [("", "test")]
    webhook.status_for = lambda _: 403
    done = cli("alerts", "test", "--json", **channels)
    assert (done.returncode, [line["outcome"] for line in done.lines]) == (1, ["accepted", "failed", "accepted"])


def test_an_ntfy_address_that_goes_on_past_its_topic_is_doubted(start_ntfy, cli):
    done = cli("alerts", "test", "--json", NARRATOR_NTFY_URL=f"{start_ntfy().url}/plants/json")
    assert [line["outcome"] for line in done.lines] == ["doubtful"]


def test_a_wrong_home_assistant_webhook_id_is_doubted(serve, cli):
    def like_home_assistant(handler):
        handler.send_response(405 if handler.command == "GET" and handler.path.endswith("/plants") else 200)
        handler.end_headers()

    url = serve(like_home_assistant)
    for name, outcome in (("plants", "accepted"), ("palnts", "doubtful")):
        done = cli("alerts", "test", "--json", NARRATOR_WEBHOOK_URL=f"{url}/api/webhook/{name}")
        assert [line["outcome"] for line in done.lines] == [outcome]


def test_the_lans_own_certificate(start_ntfy, start_broker, certificates, free_port, folder_camera, cli, monkeypatch):
    https, mqtts, cert, key = free_port(), free_port(), certificates["cert"], certificates["key"]
    ntfy = start_ntfy("--listen-https", f"127.0.0.1:{https}", "--cert-file", cert, "--key-file", key)
    broker = start_broker(f"listener {mqtts} 127.0.0.1\ncertfile {cert}\nkeyfile {key}")
    monkeypatch.setenv("NARRATOR_NTFY_URL", f"https://127.0.0.1:{https}/plants")
    monkeypatch.setenv("NARRATOR_MQTT_URL", f"mqtts://127.0.0.1:{mqtts}")
    done = cli("watch", "--once")
    assert (done.returncode, done.stderr.count("certificate that is not trusted"), done.stderr.count("ca_file")) == (
        1,
        2,
        2,
    )
    assert cli("watch", "--once", NARRATOR_CA_FILE=str(certificates["ca"])).returncode == 0
    assert len(ntfy.messages()) == 1 and broker.latest("/alerts")["kind"] == "learning"
