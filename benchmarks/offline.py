"""How large an offline guide is, and how soon an answer shows in Chromium with its CPU slowed fourfold."""

import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks.keys import generated_key
from benchmarks.server import environment
from benchmarks.timing import parser, print_table

EXAMPLES = ("apple-storage", "soybean", "clinic")
SLOWDOWN = 4

# One interview, with random ticks. Each time runs from the tap until the next screen has been laid out.
PLAY = """async () => {
  const player = document.getElementById("player");
  const any = (items) => items[Math.floor(Math.random() * items.length)];
  async function tap(button) {
    await new Promise((resolve) => setTimeout(resolve, 400)); // a quicker tap is taken for a double one
    const drawn = new Promise((resolve) => document.addEventListener("player:drawn", resolve, { once: true }));
    const start = performance.now();
    button.click();
    await drawn;
    player.offsetHeight;
    return performance.now() - start;
  }
  await tap(document.querySelector("#home form button"));
  const answers = [];
  for (let form; answers.length < 15 && (form = player.querySelector(".asking > form")); ) {
    const choice = any(form.querySelectorAll(".choice :is([type=checkbox], button[name=value])"));
    if (choice?.type === "checkbox") choice.checked = true;
    const next = choice ? ".replies button:not([name])" : "[name=skip]";
    answers.push(await tap(choice?.type === "submit" ? choice : form.querySelector(next)));
  }
  return [answers, await tap(player.querySelector("button[form=finish]"))];
}"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments: Any) -> None:
        pass


def telltale(home: Path, *arguments: object) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "telltale", *map(str, arguments)]
    subprocess.run(command, env=environment(str(home)), check=True, capture_output=True)
    return time.perf_counter() - start


def rows(page: Page, home: Path, host: str, slugs: list[str], interviews: int) -> Iterator[list[object]]:
    for slug in slugs:
        seconds = telltale(home, "export_guide", slug, home / slug)
        files = [path for path in (home / slug).rglob("*") if path.is_file()]
        answers, results = [], []
        for _ in range(interviews):
            page.goto(f"{host}/{slug}/")
            page.wait_for_selector("#home form button:enabled")
            times, result = page.evaluate(PLAY)
            answers, results = [*answers, *times], [*results, result]
        size = sum(path.stat().st_size for path in files) / 1e6
        yield [slug, size, seconds, median(answers), quantiles(answers, n=20)[-1], median(results)]


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        home = Path(folder)
        key = generated_key(home, *((50, 20) if quick else (1000, 150)))["SDD"]
        telltale(home, "examples")
        telltale(home, "import_kb", key, "--slug", "generated-key")
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 390, "height": 844})
        page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": SLOWDOWN})
        host, slugs = f"http://127.0.0.1:{server.server_port}", [*EXAMPLES, "generated-key"]
        header = ["Guide", "MB", "Export, s", "Answer, median ms", "Answer, 95th percentile", "Result, ms"]
        print_table(header, rows(page, home, host, slugs, 1 if quick else 5))


if __name__ == "__main__":
    main()
