import shutil

import pytest

SCREENS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 375, "height": 667}}
# No name resolves, so the page is shown to need no network and the browser calls nobody.
OFFLINE_CHROMIUM = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
OFFLINE_FIREFOX = {"network.dns.disabled": True, "network.proxy.type": 0}


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def browser(request, downloads):
    name = request.param
    if not (program := next(filter(None, map(shutil.which, (name, f"{name}-browser", f"{name}-esr"))), None)):
        pytest.skip(f"{name} is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        if name == "chromium":
            yield driver.chromium.launch(executable_path=program, args=OFFLINE_CHROMIUM)
        else:
            yield driver.firefox.launch(
                channel="moz-firefox",
                executable_path=program,
                firefox_user_prefs=OFFLINE_FIREFOX,
                downloads_path=downloads,
            )


@pytest.fixture(params=SCREENS)
def visit(request, browser, downloads, serve):
    """Opens the viewer of a new server. Anything untoward in the browser fails the test."""
    from support.browsing import Visitor

    tab, untoward = browser.new_page(viewport=SCREENS[request.param]), []
    user = Visitor(tab, request.param == "phone", downloads if browser.browser_type.name == "firefox" else None)
    tab.on("pageerror", lambda error: untoward.append(error))
    tab.on("dialog", user.answer)
    tab.on("filechooser", lambda chooser: None)  # listening starts too late if it starts with the key press

    def visit(reply=None, client=None, **config):
        user.client = client or serve(reply, **config)
        own = user.client.url, "data:", "blob:"
        tab.on("request", lambda sent: sent.url.startswith(own) or untoward.append(sent.url))
        tab.goto(user.client.url)
        return user

    yield visit
    tab.context.close()
    assert not untoward and not user.questions
