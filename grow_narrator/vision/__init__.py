"""From pictures to verdicts. The modules at this level are shared by `photo` and `camera`."""
