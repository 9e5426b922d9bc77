"""Rebuilds the intent router's head: python -m grow_narrator.training.router"""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from grow_narrator.chat.router import HEAD_FILE, QuestionEncoder
from grow_narrator.guide.catalogue import built_in_catalogue
from grow_narrator.narrator.checking.mentions import MentionFinder
from grow_narrator.training.labelled_lines import DATA, labelled_lines


def training_questions() -> list[tuple[str, str]]:
    return labelled_lines(DATA / "training_questions.txt")


def main() -> None:
    texts, intents = zip(*training_questions(), strict=True)
    encoder = QuestionEncoder(MentionFinder(built_in_catalogue()))
    features = np.array([encoder.features(text) for text in texts])
    head = LogisticRegression(C=20, max_iter=500)
    accuracy = cross_val_score(head, features, intents, cv=StratifiedKFold(10, shuffle=True, random_state=0)).mean()
    head.fit(features, intents)
    np.savez_compressed(HEAD_FILE, intents=head.classes_, weights=head.coef_.astype(np.float16), bias=head.intercept_)
    print(f"{len(texts)} questions, ten-fold accuracy {accuracy:.1%}; wrote {HEAD_FILE.name}")


if __name__ == "__main__":
    main()
