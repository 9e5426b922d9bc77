"""The checker, which every narration must pass before the grower sees it."""
