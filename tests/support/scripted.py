"""Small inputs, and the tiny model with its reply set by the test."""

from pagerush.options.settings import Settings
from support.samples import pdf, text_at
from support.tiny import script

INK, BLANK = text_at(20, 50, "Some words", 20), ""
ONE_PAGE, THREE_PAGES = pdf(INK), pdf(INK, INK, INK)
SECOND_PAGE_DAMAGED = THREE_PAGES.replace(b" 4 0 R 5 0 R", b" 0 0 R 5 0 R")


def element(name, text=""):
    return f"<{name}><loc_0><loc_0><loc_250><loc_500>{text}</{name}>"


def page(*elements):
    return f"<doctag>{''.join(elements)}</doctag>"


REPLY = page(element("page_header", "Page 1 of 9"), element("title", "Bees"), element("text", "Arılar uçar."))
PROSE = "Arılar uçar."
MARKDOWN = f"# Bees\n\n{PROSE}"
LATER_PAGE = f"## Bees\n\n{PROSE}"  # only the start of a file has its title


class Loader:
    """Stands in for `Settings.load`. It loads as that does, and the model then says `reply`."""

    def __init__(self, monkeypatch):
        self.reply = REPLY
        self.loaded = []  # the settings of each load
        self.engine = None
        load = Settings.load

        def load_scripted(settings):
            self.engine = load(settings)
            self.loaded.append(settings)
            script(self.engine.model, self.reply)
            return self.engine

        monkeypatch.setattr(Settings, "load", load_scripted)
