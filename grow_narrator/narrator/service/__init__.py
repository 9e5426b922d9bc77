"""Settings, and the one object that joins the parts."""
