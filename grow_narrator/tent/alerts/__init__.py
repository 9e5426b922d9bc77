"""Delivering alerts to ntfy, webhooks and MQTT."""
