"""The verdict, and the two ways to one: from a classifier's scores, and from a grower's answers."""
