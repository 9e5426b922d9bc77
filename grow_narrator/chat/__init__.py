"""Understanding a message, and choosing the reply."""
