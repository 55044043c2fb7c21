"""What the user docs of release 0.2.0 show, and the output folders of each release. Nothing in them may go or change.

The files in a release's folder were recorded from that release and are never edited to make a test pass. A text file
holds one fact a line, so an addition to pagerush is only a fact that is not listed.
"""

from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def release():
    return Path(__file__).with_name("0.2.0")


@pytest.fixture(scope="session")
def lost(release):
    """The lines of a recorded file that are not among `facts`."""

    def lost(name, facts):
        recorded = (release / name).read_text(encoding="utf-8").splitlines()
        assert recorded
        return sorted(set(recorded) - set(facts))

    return lost
