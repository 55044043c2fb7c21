"""What release 0.1.0 promised. Its surface may grow, and nothing in it may go or change.

The files in 0.1.0/ were recorded from that release and are never edited to make a test pass. A text file holds one fact
a line, so an addition to pagerush is only a fact that is not listed.
"""

from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def release():
    return Path(__file__).with_name("0.1.0")


@pytest.fixture(scope="session")
def lost(release):
    """The lines of a recorded file that are not among `facts`."""

    def lost(name, facts):
        recorded = (release / name).read_text(encoding="utf-8").splitlines()
        assert recorded
        return sorted(set(recorded) - set(facts))

    return lost
