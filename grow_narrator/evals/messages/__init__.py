"""Training the model that scores each message for danger, and for a sign of trouble."""
