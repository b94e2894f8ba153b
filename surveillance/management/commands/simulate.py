from argparse import ArgumentParser
from itertools import chain
from typing import Any

from knowledge.commands import TelltaleCommand, published_base
from knowledge.core.tabular.writing import csv_lines
from surveillance.simulation.records import Simulation
from surveillance.simulation.runs import alerts_of, run_simulation
from surveillance.wording import in_lines

SETTINGS = ("days", "start", "volume", "weekend", "probabilities", "outbreaks", "attributes", "exposure", "seed")


class Command(TelltaleCommand):
    help = 'Make up records from a base, as CSV. A CURVE is a number, or day:value points like "0:100 30:150".'

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--days", type=int)
        add("--start", metavar="DATE", help="by default the last day is today")
        add("--volume", metavar="CURVE", help="ordinary records a day")
        add("--weekend", type=float, metavar="FACTOR", help="on the volume of Saturdays and Sundays")
        add("--probability", action="append", dest="probabilities", metavar="NAME@CURVE", help="of any state")
        add("--outbreak", action="append", dest="outbreaks", metavar="NAME@CURVE", help="further cases a day")
        add("--attribute", action="append", dest="attributes", metavar="NAME=A,B", help="drawn evenly")
        add("--exposure", metavar="NAME", help="a yes/no attribute that most outbreak cases have")
        add("--seed", type=int)
        add(
            "--run",
            "--source",
            dest="name",
            help="analyse the records alone, instead of printing them",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        base = published_base(options["slug"])
        settings = {name: options[name] for name in SETTINGS if options[name] is not None}
        if options["name"]:
            with self.progress("Simulating") as progress:
                run = run_simulation(base, options["name"], settings, progress)
            self.stdout.write(f"Simulated {run.result['records']:,} records as “{run}”, apart from the real ones.")
            self.stdout.write("\n".join(in_lines(alerts_of(run))))
        else:
            simulation = Simulation(base, **settings)
            for line in csv_lines(chain([simulation.header], simulation.rows())):
                self.stdout.write(line, ending="")
