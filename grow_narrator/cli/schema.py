"""`narrator schema`."""

import json


def schema() -> None:
    """Print the verdict's JSON Schema."""
    from grow_narrator.verdicts.verdict import Verdict

    print(json.dumps(Verdict.json_schema(), indent=2))
