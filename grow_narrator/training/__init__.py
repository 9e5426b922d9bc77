"""Making and testing packs and the shipped models, and converting them for the NPU."""
