"""A camera's rules, as a pure function from a state and an event. It holds no model, clock or database."""
