"""The LAN endpoint: a REST API, two chat dialects, the phone page, and what arrives by MQTT."""
