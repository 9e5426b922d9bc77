"""Publishing to an MQTT broker: alerts, Home Assistant's devices, and verdicts for a farm."""
