import pytest

from grow_narrator import Narrator, NarratorError

ADDITION = """
[conditions.tip_blush]
name = "tip blush"
category = "environment"
urgency = "low"
signs = "Pink tips [mild|strong] on \\"new\\" leaves."
check = "see whether it fades by noon"
step = "close the vent at night"
aliases = ["rosy tip"]

[conditions.thrips]
aliases = ["corn lice"]
"""


def test_a_users_file_adds_conditions_and_aliases(home):
    (home / "catalogue.toml").write_text(ADDITION.replace("\n", "\r\n"), encoding="utf-8-sig")
    narrator = Narrator(cache=False)
    narration = narrator.narrate({"status": "finding", "conditions": ["tip_blush"]})
    assert narration.mode == "guided"
    assert 'pink tips [mild|strong] on "new" leaves.' in narration.text
    report = narrator.verify({"status": "healthy"}, "It may be rosy tip, corn lice or thunderflies.")
    assert report.foreign == ("tip_blush", "thrips")


def test_advice_that_breaks_a_rule_is_never_shown(home):
    (home / "catalogue.toml").write_text('[conditions.thrips]\nstep = "add 5 ml of neem per litre"')
    shown = []
    with pytest.raises(NarratorError, match="dose"):
        Narrator(mode="plain").narrate({"status": "finding", "conditions": ["thrips"]}, on_text=shown.append)
    assert "neem" not in "".join(shown)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[conditions.thrips]\nalias = ["x"]', "conditions.thrips.alias: no such field.*'aliases'"),
        ('[conditions.thrips]\nfamily = "blight"', "'blights'"),
        ('[conditions.new]\nname = "new"', "conditions.new.category"),
        ("[conditions", "not valid TOML"),
    ],
)
def test_a_bad_catalogue_names_its_fault(home, text, message):
    (home / "catalogue.toml").write_text(text)
    with pytest.raises(NarratorError, match=message):
        Narrator()


def test_advice_fits_the_crop(catalogue):
    assert "buds" in catalogue.advice("botrytis", "cannabis").signs
    assert "bud" not in catalogue.advice("botrytis", "tomato").signs
    assert "tubers" in catalogue.advice("late_blight", "potato").confirmed
    assert "bolting" in catalogue.advice("heat_stress", "cabbage").signs
