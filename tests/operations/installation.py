"""A real installation for tests: its own data folder and database, real processes, and a small HTTP client."""

import ctypes
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import pytest

ROOT = Path(__file__).parents[2]
PR_SET_PDEATHSIG = 1
PRCTL = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def end_with_the_tests():
    """A process in a session of its own gets none of the signals that end a test run before it can clear up."""
    if PRCTL:
        PRCTL(PR_SET_PDEATHSIG, signal.SIGKILL)


class Installation:
    empty_tables = b""  # the first SQLite file that `migrate` made

    def __init__(self, home, database_url="", checkout=ROOT, interpreter=sys.executable):
        self.home, self.interpreter = home, interpreter
        self.environment = os.environ | {
            "TELLTALE_HOME": str(home),
            "DATABASE_URL": database_url,
            "DJANGO_SETTINGS_MODULE": "telltale.settings",
            "DJANGO_ALLOW_ASYNC_UNSAFE": "",  # the browser tests set it
            "TELLTALE_RATE_LIMIT": "0",
            "TELLTALE_PROCESSES": "2" if sys.platform == "linux" else "",
            "PYTHONPATH": str(checkout),
        }
        self.processes = []

    def spawn(self, *arguments):
        command = [self.interpreter, "-P", "-m", "telltale", *map(str, arguments)]
        with (self.home.parent / f"{self.home.name}-{len(self.processes)}.log").open("w") as log:
            process = subprocess.Popen(
                command,
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
                preexec_fn=end_with_the_tests,
            )
        process.log = Path(log.name)
        self.processes.append(process)
        return process

    def run(self, *arguments, status=0):
        """The command's output: standard error if it is expected to fail."""
        process = self.spawn(*arguments)
        output = process.communicate(timeout=300)[0]
        assert process.returncode == status, process.log.read_text()
        return process.log.read_text() if status else output

    def migrate(self):
        file, on_sqlite = self.home / "telltale.sqlite3", not self.environment["DATABASE_URL"]
        if on_sqlite and self.empty_tables:
            self.home.mkdir()
            file.write_bytes(self.empty_tables)
            return
        self.run("migrate")
        if on_sqlite:
            Installation.empty_tables = file.read_bytes()

    def python(self, code):
        return self.run("shell", "--no-imports", "-c", code).strip()

    def serve(self, *options):
        return self.listening(lambda port: ["serve", "--no-examples", "--port", port, *options])

    def listening(self, command_for):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        server = self.spawn(*command_for(port))
        server.port, server.url, server.said = port, f"http://127.0.0.1:{port}", ""
        while "Telltale is at" not in server.said:
            line = server.stdout.readline()
            assert line, server.log.read_text()
            server.said += line
        return server

    def kill(self, process):
        """SIGKILL, for the process and its worker."""
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        process.stdout.close()

    def close(self):
        for process in self.processes:
            self.kill(process)


@contextmanager
def installing(folder):
    """install() makes an empty installation, on PostgreSQL if DATABASE_URL names one, unless sqlite=True.

    For a test that is not about the first start, migrated=True gives it its tables.
    """
    if os.name != "posix":
        pytest.skip("These tests kill process groups, which needs POSIX")
    url, made, databases = os.environ.get("DATABASE_URL", ""), [], []

    def sql(statement):
        import psycopg

        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(statement)

    def install(sqlite=False, migrated=False):
        database_url = ""
        if url and not sqlite:
            databases.append(f"telltale_{secrets.token_hex(6)}")
            sql(f"CREATE DATABASE {databases[-1]}")
            database_url = urlsplit(url)._replace(path=f"/{databases[-1]}").geturl()
        made.append(Installation(folder / f"home{len(made)}", database_url))
        if migrated:
            made[-1].migrate()
        return made[-1]

    try:
        yield install
    finally:
        for installation in made:
            installation.close()
        for name in databases:
            sql(f"DROP DATABASE {name} WITH (FORCE)")


def until(condition, seconds=120, pause=0.002):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)


class Visitor:
    """Keeps cookies and follows redirects, as a browser without JavaScript does. Any error status raises."""

    def __init__(self, site):
        self.site = site
        self.cookies = CookieJar()
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self.cookies))
        self.get("/accounts/login/")

    def fetch(self, path, data=None, headers=None):
        with self.opener.open(Request(self.site + path, data, headers or {}), timeout=90) as response:
            self.path = response.url.removeprefix(self.site)
            return response.read()

    def get(self, path, data=None, headers=None):
        return self.fetch(path, data, headers).decode()

    def post(self, path, **fields):
        token = next(cookie.value for cookie in self.cookies if cookie.name == "csrftoken")
        return self.get(path, urlencode(fields).encode(), {"X-CSRFToken": token})

    def start(self, slug):
        self.post(f"/kb/{slug}/start/")
        return re.match(r"/s/[^/]+/", self.path)[0]
