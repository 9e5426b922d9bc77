"""From a verdict, and what is asked of it, to checked prose."""
