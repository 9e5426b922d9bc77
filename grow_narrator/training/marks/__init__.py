"""Training the head that scores a camera's leaves for marks, on collages of well plants that are then painted."""
