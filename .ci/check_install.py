"""Does the main job with the installed `telltale` alone: first start, an apple interview, a workbook, and the API."""

import json
import re
import socket
import subprocess
import sys
import tempfile
from html import unescape
from os import environ
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
TELLTALE = Path(sys.executable).with_name("telltale")


def fetch(url: str, page: str = "", **fields: str) -> tuple[str, str]:
    token = re.findall(r'name="csrfmiddlewaretoken" value="([^"]+)"', page)
    body = urlencode({"csrfmiddlewaretoken": token[0], **fields}).encode() if page else None
    with browser.open(url, body, timeout=60) as response:
        return response.url, response.read().decode(errors="replace")


def diagnose(site: str) -> None:
    _, page = fetch(site)
    url, page = fetch(f"{site}/kb/apple-storage/start/", page)
    assets = re.findall(r'(?:src|href)="(/(?:static|pictures)/[^"]+)"', page)
    assert any(asset.startswith("/pictures/") for asset in assets), "the first question shows no picture"
    for asset in assets:
        fetch(site + asset)
    url, page = fetch(url, page, sign=re.findall(r'name="sign" value="([^"]+)"', page)[0])
    while values := re.findall(r'name="value" value="([^"]+)"', page):
        url, page = fetch(url, page, value=unescape(values[0]))
    _, page = fetch(site + re.findall(r'action="([^"]+/finish/)"', page)[0], page)
    assert "What to do" in page, "the result gives no advice"


def read_in_german(site: str) -> None:
    with browser.open(Request(site, headers={"Accept-Language": "de"}), timeout=60) as response:
        assert "Leitfaden" in response.read().decode(), "the catalogues are not installed"


def copy_by_workbook(site: str, home: str) -> None:
    for arguments in ("export_kb apple-storage a.xlsx", "import_kb a.xlsx --slug copy --public"):
        subprocess.run([TELLTALE, *arguments.split()], env=environ | {"TELLTALE_HOME": home}, cwd=home, check=True)
    leaders = set()
    for slug in ("apple-storage", "copy"):
        step = Request(f"{site}/api/v1/kb/{slug}/step", b'{"answers": {}}', {"Content-Type": "application/json"})
        with browser.open(step, timeout=60) as response:
            leaders.add(round(json.load(response)["differential"][0]["probability"], 9))
    assert len(leaders) == 1, "the copy gives other probabilities"
    fetch(f"{site}/api/v1/openapi.json")


def main() -> None:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [TELLTALE, "serve", "--port", str(port)]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        subprocess.Popen(command, env=environ | {"TELLTALE_HOME": home}, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            assert any(line.startswith("Telltale is at") for line in server.stdout), "the server did not start"
            diagnose(site := f"http://127.0.0.1:{port}")
            read_in_german(site)
            copy_by_workbook(site, home)
        finally:
            server.terminate()
    print("The installed package diagnosed an apple.")


main()
