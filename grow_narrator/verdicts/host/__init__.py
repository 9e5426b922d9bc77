"""The bottom layer: errors, folders, files and model downloads."""
