"""Against a real Mosquitto."""

import json
from collections import Counter

from grow_narrator.evals.scenes import scene_jpeg


def test_home_assistant_discovery_buttons_and_a_broker_restart(broker, start_server, tent, tmp_path, eventually):
    (folder := tmp_path / "frames").mkdir()
    (folder / "a.jpg").write_bytes(scene_jpeg())
    tent.add_camera("{{ Tent }}", str(folder))
    root = "grow-narrator/devices/pi"
    broker.client.publish(f"{root}/1/press/snooze", "PRESS", qos=1, retain=True).wait_for_publish()
    server = start_server("--mode", "plain", NARRATOR_MQTT_URL=broker.url, NARRATOR_MQTT_DEVICE="pi")
    config = broker.latest("homeassistant/device/pi_1/config")
    parts = config["components"]
    assert config["device"]["name"] == "{{ Tent }}" and config["origin"]["name"]
    assert parts.keys() >= {"status", "problem", "photo", "narration", "check", "confirm", "snooze"}
    assert len({part["unique_id"] for part in parts.values()}) == len(parts)
    eventually(lambda: broker.latest("1/state")["status"] == "learning" and broker.on("1/photo"))
    assert broker.latest("1/state")["problem"] == "None" and broker.latest("/alerts")["kind"] == "learning"
    assert tent.status(1).snoozed_until is None

    broker.client.publish(parts["confirm"]["command_topic"], "PRESS", qos=1)
    state = eventually(lambda: (one := broker.latest("1/state"))["problem"] == "OFF" and one)
    assert state["status"] in parts["status"]["options"] and "no change" in state["headline"]
    assert eventually(lambda: broker.latest("1/report")["narration"].startswith(state["headline"]))

    broker.client.publish("homeassistant/status", "online", qos=1)
    eventually(lambda: len(broker.on("/config")) == 2)
    broker.stop()
    broker.start()
    eventually(lambda: len(broker.on("/config")) >= 3 and broker.on("/availability")[-1] == b"online")
    broker.client.publish(parts["snooze"]["command_topic"], "PRESS", qos=1)
    eventually(lambda: tent.status(1).snoozed_until)
    tent.remove_camera(1)
    eventually(lambda: broker.on("/config")[-1] == b"")
    server.stop()
    eventually(lambda: broker.on("/availability")[-1] == b"offline")


def test_two_narrators_share_a_farms_verdicts_through_a_restart(broker, start_server, tmp_path, eventually, blight):
    homes = [tmp_path / name for name in "ab"]
    servers = [
        start_server("--mode", "plain", home=home, NARRATOR_MQTT_URL=broker.url, NARRATOR_MQTT_GROUP="farm")
        for home in homes
        if not home.mkdir()
    ]
    eventually(lambda: broker.log().count("$share/farm/grow-narrator/verdicts/+ (QoS 1)") == 2)

    def publish(numbers):
        for number in numbers:
            verdict = blight | {"camera": "Row", "plant": str(number)}
            message = {"id": number, "verdict": verdict} if number % 2 else verdict
            sent = broker.client.publish(f"grow-narrator/verdicts/pi{number % 3}", json.dumps(message), qos=1)
        sent.wait_for_publish()

    def narrated():
        replies = [json.loads(one) for device in "012" for one in broker.on(f"narrations/pi{device}")]
        return {int(one["verdict"]["plant"]) for one in replies if "late blight" in one["narration"]["text"]}

    broker.client.publish("grow-narrator/verdicts/broken", "{", qos=1)
    publish(range(60))
    eventually(narrated)
    broker.stop()  # With verdicts in flight.
    broker.start()
    eventually(lambda: broker.log().count("as observer") == 2 and broker.client.is_connected())
    publish(range(60, 100))
    eventually(lambda: narrated() == set(range(100)))
    stored = [
        [int(one["verdict"]["plant"]) for one in server.http.get("/api/v1/readings?limit=500").json()]
        for server in servers
    ]
    assert Counter(stored[0] + stored[1]) == Counter(range(100))
    assert min(map(len, stored)) > 20
    assert "not valid JSON" in broker.latest("narrations/broken")["error"]


def test_a_device_publishes_its_verdicts_after_an_outage(broker, start_server, tent, tmp_path, eventually):
    broker.stop()
    start_server(
        "--mode", "plain", NARRATOR_MQTT_URL=broker.url, NARRATOR_MQTT_DEVICE="pi", NARRATOR_MQTT_SHARE_VERDICTS="1"
    )
    (folder := tmp_path / "frames").mkdir()
    (folder / "a.jpg").write_bytes(scene_jpeg())
    tent.add_camera("Tent", str(folder))
    eventually(tent.history.readings.page)
    broker.start()
    assert broker.latest("verdicts/pi")["verdict"]["status"] == "learning"
