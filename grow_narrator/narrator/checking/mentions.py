"""Finding where a text names a condition, or a kind of condition, in any wording."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.narrator.checking.nutrients import NutrientFinder
from grow_narrator.narrator.checking.vocabulary import Pattern, load_vocabulary
from grow_narrator.narrator.checking.wording import WORD, Speller, simplify, singular, split_sentences

_LIST_BEFORE = re.compile(r"(\w+)(?:,? (?:or|and|nor|/|versus|vs)|,) $")


@dataclass(frozen=True)
class Meaning:
    how: Literal["name", "remedy", "vague", "kind"]
    names: tuple[str, ...]
    """The condition ids to report. A kind (pests, a fungus, a bare nutrient) is not reported by id."""
    allowed_by: frozenset[str]
    """A verdict that holds any of these may use the words."""
    deniable: bool = False
    """Whether any verdict may use the words after a negation, as in "no sign of disease"."""


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    meaning: Meaning


@dataclass(frozen=True)
class Sentence:
    text: str
    """The normalised sentence, with each idiom replaced by "something". Mentions index into it."""
    mentions: tuple[Mention, ...]


def _exactly(condition: str, how: Literal["name", "remedy"] = "name") -> Meaning:
    return Meaning(how, (condition,), frozenset([condition]))


class MentionFinder:
    def __init__(self, catalogue: Catalogue) -> None:
        vocabulary = load_vocabulary("names")
        parts, spelling = vocabulary["parts"], vocabulary["spelling"]
        self._catalogue = catalogue
        self._idioms = Pattern((pattern for group in vocabulary["idioms"].values() for pattern in group), parts)
        self._everyday = Pattern([vocabulary["everyday"]["words"]])
        self._about_plants = Pattern([vocabulary["everyday"]["context"]], parts)
        self._paraphrases = [
            (entry["when"], Pattern(entry["patterns"], parts), _exactly(entry["names"]))
            for entry in vocabulary["paraphrases"]
        ]
        self._nutrients = NutrientFinder(vocabulary["elements"], catalogue, self._about_plants)

        # Terms are keyed without their spaces, so "spidermites" and "under watered" need no entries.
        self._terms: dict[str, list[Meaning]] = {}
        self._stems: set[str] = set()
        term_words: set[str] = set()
        for term, meaning in self._all_terms():
            words = [spelling["variants"].get(word, word) for word in WORD.findall(simplify(term))]
            joined = "".join(words)
            known = self._terms.setdefault(singular(joined), [])
            if meaning not in known and all(other.how == meaning.how for other in known):
                known.append(meaning)
            self._stems.update(joined[:length] for length in range(1, len(joined)))
            term_words.update(words)
        names = simplify(" ".join(entry.name for entry in catalogue.conditions.values()))
        long_words = [word for word in names.split() if len(word) >= 8]
        self._spell = Speller(spelling["variants"], long_words + spelling["watch"], [*spelling["real"], *term_words])

    def _all_terms(self) -> Iterator[tuple[str, Meaning]]:
        """Every term, with its meaning. Where a term has meanings of different sorts (`how`), the first sort wins."""
        vocabulary = load_vocabulary("names")
        conditions = self._catalogue.conditions
        for kind in vocabulary["kinds"].values():
            allowed_by = frozenset(
                key
                for key, entry in conditions.items()
                if kind.get("family", "") == entry.family
                or {entry.category, *(advice.category for advice in entry.on.values())}
                & set(kind.get("categories", ()))
            )
            names = (kind["condition"],) if "condition" in kind else ()
            yield from ((word, Meaning("kind", names, allowed_by, "deniable" in kind)) for word in kind["words"])
        for key, entry in conditions.items():
            own_id = () if key == "rust" else (key,)  # Bare "rust" is usually on metal; a paraphrase covers it.
            yield from ((term, _exactly(key)) for term in (*own_id, entry.name, *entry.aliases))
        for key, entry in conditions.items():
            yield from ((term, _exactly(key, "remedy")) for term in entry.remedies)
        for word, candidates in vocabulary["vague"].items():
            yield word, Meaning("vague", tuple(candidates[:2]), frozenset(candidates))
        for key, aliases in vocabulary["outside"].items():
            meaning = _exactly(key if key in conditions else f"other:{key}")
            yield from ((term, meaning) for term in (key, *aliases))

    def normalise(self, text: str) -> str:
        return self._spell(simplify(self._nutrients.spell_out_symbols(text)))

    def read(self, text: str) -> list[Sentence]:
        return [self._read_sentence(sentence) for sentence in split_sentences(text)]

    def _read_sentence(self, sentence: str) -> Sentence:
        text = self._idioms.regex.sub("something", self.normalise(sentence))
        mentions = list(self._find_terms(text))
        # A word that ends a name cannot also end a paraphrase: "swollen roots or black rot" does not name root rot.
        taken = {mention.end for mention in mentions if mention.meaning.how == "name"}
        for fragments, pattern, meaning in self._paraphrases:
            if any(fragment in text for fragment in fragments):
                mentions += [
                    Mention(*match.span(), meaning)
                    for match in pattern.regex.finditer(text)
                    if match.end() not in taken
                ]
        for use in self._nutrients.find(text):
            if not any(m.start <= use.start < m.end and m.meaning.how != "kind" for m in mentions):
                mentions.append(Mention(use.start, use.end, Meaning(use.how, (use.condition,), use.allowed_by)))
        everyday = all(self._everyday.regex.fullmatch(text, one.start, one.end) for one in mentions)
        if mentions and everyday and not self._about_plants.first_in(text):
            mentions = [replace(one, meaning=replace(one.meaning, how="kind")) for one in mentions]
        named = [mention for mention in mentions if mention.meaning.how == "name"]
        kept = [
            mention
            for mention in mentions
            if mention.meaning.how in ("name", "remedy")
            or not any(name.start <= mention.start < name.end for name in named)
        ]
        return Sentence(text, tuple(sorted(kept, key=lambda mention: mention.start)))

    def _find_terms(self, text: str) -> Iterator[Mention]:
        """The longest term at each place, so that "fungus gnats" is not also "fungus"."""
        words = list(WORD.finditer(text))
        first = taken_until = 0
        while first < len(words):
            joined, found = "", None
            for last in range(first, len(words)):
                if last > first and text[words[last - 1].end() : words[last].start()] not in (" ", " / "):
                    break
                joined += words[last][0]
                if singular(joined) in self._terms:
                    found = last, self._terms[singular(joined)]
                if joined not in self._stems:
                    break
            if found:
                last, meanings = found
                yield from (Mention(words[first].start(), words[last].end(), meaning) for meaning in meanings)
                yield from self._sharing_a_head(
                    text, taken_until, words[first].start(), words[last][0].removeprefix("under")
                )
                first, taken_until = last, words[last].end()
            first += 1

    def _sharing_a_head(self, text: str, taken_until: int, start: int, head: str) -> Iterator[Mention]:
        """Mentions that share their last word with a later term, such as the "early" of "early or late blight"."""
        while match := _LIST_BEFORE.search(text, max(0, start - 40), start):
            meanings = self._terms.get(singular(match[1] + head), [])
            if not meanings or match.start() < taken_until:
                return
            yield from (Mention(*match.span(1), meaning) for meaning in meanings)
            start = match.start()
