"""The verdict, the condition catalogue, and the chain that turns pictures into verdicts."""
