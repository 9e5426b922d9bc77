"""What arrives by MQTT: a farm's verdicts, and Home Assistant's button presses."""
