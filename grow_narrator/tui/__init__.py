"""The terminal UI: a client of the REST API, which loads no model itself."""
