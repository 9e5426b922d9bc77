"""Side-by-side timings of every feature, through every interface. None of them is a test."""
