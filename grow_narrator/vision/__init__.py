"""Pictures in, verdicts out. What a close-up and a fixed camera both need lies at this level."""
