"""Something to tell the grower, in place of a traceback."""


class Problem(Exception):
    pass
