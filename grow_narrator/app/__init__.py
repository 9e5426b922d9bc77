"""Settings, the `Narrator` object that wires the parts together, and the upkeep of a home."""
