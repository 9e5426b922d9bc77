"""The camera suite: real time-lapses, edited to show a decline or something harmless."""
