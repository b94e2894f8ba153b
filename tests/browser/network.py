"""A proxy in front of the test's server, which stands for the phone's signal.

Cutting it reaches every request of the browser's, a service worker's own included.
"""

import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from playwright.sync_api import expect

POLLS, POLL_MS = 400, 50
# How many editions of guides are saved in full.
READY = """async () => {
    const { all } = await import(document.querySelector("[rel=icon]").href.replace("icon.svg", "offline/store.js"));
    return (await all("guides")).filter((guide) => guide.ready).length;
}"""


class Signal(ThreadingHTTPServer):
    """`state` is good, cut, hanging, 502, or deaf, in which a post arrives and its reply is lost."""

    def __init__(self, site):
        super().__init__(("127.0.0.1", 0), Relay)
        self.behind, self.url = urlsplit(site).netloc, f"http://localhost:{self.server_port}"
        self.state, self.asked = "good", []
        self.cut_at = self.refused = None  # part of an address: the signal goes there, or that alone is cut
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def set(self, state):
        self.released.set()
        self.state, self.released = state, threading.Event()

    def handle_error(self, request, address):
        """A browser hangs up whenever it leaves a page."""

    def stop(self):
        self.set("cut")
        self.shutdown()
        self.server_close()


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        signal, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        signal.asked.append(self.path)
        if signal.cut_at and signal.cut_at in self.path:
            signal.state, signal.cut_at = "cut", None
        state = "cut" if signal.refused and signal.refused in self.path else signal.state
        if state == "hanging":
            signal.released.wait()
        elif state == "502":
            self.send_error(502)
        elif state != "cut":
            server = HTTPConnection(signal.behind)
            server.request(self.command, self.path, body, dict(self.headers))
            reply = server.getresponse()
            content = reply.read()
            server.close()
            if state == "good" or self.command == "GET":
                self.send_response_only(reply.status)
                for name, value in [*reply.getheaders(), ("Connection", "close")]:
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

    do_GET = do_POST = do_OPTIONS = relay

    def log_message(self, *arguments):
        pass


def lose_signal(page, signal, how="flight mode"):
    """Only in flight mode does the browser know of it."""
    signal.set("cut" if how == "flight mode" else how)
    page.context.set_offline(how == "flight mode")


def regain_signal(page, signal, state="good"):
    signal.set(state)
    page.context.set_offline(False)
    page.evaluate("dispatchEvent(new Event('online'))")  # which spares the wait for the next try


def until(page, happened):
    for _poll in range(POLLS):
        if happened():
            return
        page.wait_for_timeout(POLL_MS)
    raise AssertionError("It did not happen.")


def button(page, name):
    return page.get_by_role("button", name=name).first


def heading(page):
    return page.get_by_role("heading", level=1)


def save(page, address):
    page.goto(address)
    button(page, "Save for offline use").click()
    expect(page.get_by_text("Ready offline")).to_be_visible()
