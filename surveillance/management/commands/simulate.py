from argparse import ArgumentParser
from itertools import chain
from typing import Any

from knowledge.commands import TelltaleCommand, published_base
from knowledge.core.tabular.writing import csv_lines
from surveillance.analysis.running import analyse
from surveillance.intake.receipts import Receipt
from surveillance.simulator import Simulation
from surveillance.wording import receipt_in_words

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
        add("--source", metavar="NAME", help="load and analyse the records as this source, instead of printing them")

    def handle(self, *args: Any, **options: Any) -> None:
        base = published_base(options["slug"])
        simulation = Simulation(base, **{name: options[name] for name in SETTINGS if options[name] is not None})
        if options["source"]:
            receipt = Receipt(**simulation.load(options["source"]).receipt)
            analyse(base)
            self.stdout.write(receipt_in_words(receipt))
        else:
            for line in csv_lines(chain([simulation.header], simulation.rows())):
                self.stdout.write(line, ending="")
