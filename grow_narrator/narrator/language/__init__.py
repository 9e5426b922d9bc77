"""Briefs, grammars, language-model back ends and growers' questions."""
