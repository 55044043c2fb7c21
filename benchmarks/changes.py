"""How a run of accuracy.py differs from a saved one."""

from collections.abc import Mapping, Sequence, Set

from rapidfuzz.distance import Indel

from measures.sets import Score
from measures.totals import totals
from report import heading, row

TOLERATED_FALL = 0.002  # of a score from 0 to 1
SHOWN_DOCUMENTS = 8

Results = Mapping[str, tuple[str, Score]]
"""Each document's Markdown and score."""


def show_changes(
    set_name: str, before: Results, after: Results, parts: Mapping[str, Sequence[str]], held_out: Set[str]
) -> None:
    """Each part's change in each score, on a scale where 1 is the best. Then the documents that changed most."""

    def gains(names: Sequence[str]) -> dict[str, float]:
        old, new = (totals(set_name, [run[name][1].figures for name in names]) for run in (before, after))
        return {
            column.removesuffix(", %").replace("Word errors", "Words right"): new[column].value - old[column].value
            for column in new
        }

    if not (changed := [name for name in after if before[name][0] != after[name][0]]):
        print(f"\nThe Markdown of all {len(after)} documents is the same.")
        return
    heading("Documents", "Changed", *gains(changed))
    for label, names in parts.items():
        cells = (f"{gain:+.4f}" + " FELL" * (gain < -TOLERATED_FALL) for gain in gains(names).values())
        row(label.removeprefix(", ") or "all", f"{len(set(names) & set(changed))}/{len(names)}", *cells)
    own = {name: {key: gain for key, gain in gains([name]).items() if gain} for name in changed if name not in held_out}
    edits = {name: Indel.distance(before[name][0].split(), after[name][0].split()) for name in own}
    by_score = sorted(filter(own.get, own), key=lambda name: -max(map(abs, own[name].values())))
    by_text = sorted(own, key=lambda name: -edits[name])
    print()
    for name in dict.fromkeys(by_score[:SHOWN_DOCUMENTS] + by_text[:SHOWN_DOCUMENTS]):
        scores = ", ".join(f"{key} {gain:+.3f}" for key, gain in own[name].items()) or "the same scores"
        print(f"- {name}: {scores}; {edits[name]} words added or removed")
