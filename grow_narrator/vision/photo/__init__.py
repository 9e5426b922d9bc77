"""A close-up: its quality, the gates that it must pass, and its crop's classifier."""
