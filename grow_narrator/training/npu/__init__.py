"""Converting image models for the NPU, and proving that they still give the same verdicts."""
