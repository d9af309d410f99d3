"""An application on a free port of this machine, in a thread."""

import contextlib
import socket
import threading

import uvicorn

from tests.reports.browser import watched_page


@contextlib.contextmanager
def running(app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            app.state.stopping.set()
            server.should_exit = True
            thread.join()


@contextlib.contextmanager
def opened(browser, home, place=""):
    with watched_page(browser, home) as page:
        page.set_default_timeout(120_000)  # Only a hang takes this long.
        page.goto(home + place)
        yield page


def shown(page, selector, text=""):
    """The element's text, once it holds `text`."""
    element = page.locator(selector).filter(has_text=text).first
    element.wait_for()
    return element.inner_text()


def expected(page, settings):
    """What the page expects, once it has caught up with these settings."""
    return shown(page, "#expected[aria-busy=false]", f"With {settings}")
