"""Skips what Windows cannot do: signals to a child, named pipes, terminals, shell scripts, links and odd file names."""

import os

import pytest

_REASON = "needs a POSIX system"
posix = pytest.mark.skipif(os.name != "posix", reason=_REASON)


def need_posix():
    """For a helper, so that every test that uses it is skipped."""
    if os.name != "posix":
        pytest.skip(_REASON)
