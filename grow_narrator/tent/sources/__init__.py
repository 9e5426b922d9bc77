"""Getting frames from folders, network cameras and USB cameras."""
