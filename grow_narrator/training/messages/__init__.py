"""Training the model that scores each message for danger, a sign of trouble, and asking to use the harvest."""
