"""The LAN endpoint: a REST API, two chat dialects and the phone page."""
