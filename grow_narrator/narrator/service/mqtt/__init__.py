"""An MQTT broker on the LAN: Home Assistant, and the verdicts of a farm."""
