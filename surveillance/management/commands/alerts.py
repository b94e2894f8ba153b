import json
from argparse import ArgumentParser
from typing import Any

from engine import InputError
from knowledge.commands import TelltaleCommand, published_base
from surveillance.alerts import as_json
from surveillance.analysis.running import analyse
from surveillance.simulation.runs import alerts_of
from surveillance.wording import in_lines


class Command(TelltaleCommand):
    help = "List a base's alerts, oldest first. Records that are still waiting are analysed first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--json", action="store_true")
        parser.add_argument("--run", metavar="NAME", help="list those of the latest simulated run of this name instead")

    def handle(self, *args: Any, **options: Any) -> None:
        base = published_base(options["slug"])
        if options["run"] is None:
            with self.progress("Analysing") as progress:
                analyse(base, progress)
            alerts = list(base.alerts.filter(withdrawn=False))
        elif run := base.simulated_runs.filter(name=options["run"].strip()).first():
            alerts = alerts_of(run)
        else:
            raise InputError(f"There is no simulated run “{options['run']}”. Make one with `telltale simulate --run`.")
        lines = [json.dumps(list(map(as_json, alerts)), indent=2)] if options["json"] else in_lines(alerts)
        self.stdout.write("\n".join(lines))
