"""Keeping watch: one process of a home reads the cameras on their schedules and delivers the alerts."""
