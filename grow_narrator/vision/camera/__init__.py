"""A fixed camera: measuring its frames, and judging them against its own normal."""
