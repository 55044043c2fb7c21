"""Layouts that go wrong on page 2. The renderer's process imports them by name."""

import os
import time

from pagerush.layout.upright import lay_out_upright


def crash(page, rotate):
    return os.abort() if page.number == 2 else lay_out_upright(page, rotate)


def hang(page, rotate):
    return time.sleep(3600) if page.number == 2 else lay_out_upright(page, rotate)


def fail(page, rotate):
    return 1 / 0 if page.number == 2 else lay_out_upright(page, rotate)
