"""The clinic example: a knowledge base, and twelve weeks of records that end in an outbreak after a football match.

The records end today, and are the same whatever day that is: their volume ignores the weekday, and their seasons come
from a dated table and not from the calendar.
"""

from datetime import timedelta

from django.utils import timezone

from engine.messages import message as _
from knowledge.examples.installing import Example, install
from knowledge.files.importing import read_folder
from knowledge.models import KnowledgeBase
from surveillance.analysis.running import analyse
from surveillance.clinic import FOLDER
from surveillance.context import add_spans
from surveillance.intake.loading import load_rows
from surveillance.models import Context, Event
from surveillance.simulation.records import Simulation
from surveillance.sources import keep_attributes, save_source, source_named
from surveillance.watches import change_watch

SLUG = "clinic"
DAYS = 84
FIRST_SEED = 2  # chosen for a clear illustration: other seeds can add a false alarm
SEASONS = (("autumn", 0, 48), ("winter", 49, DAYS - 1))  # with the first and last day
DISTRICTS = "district=Harbour,Hillside,Old Town,Riverside"
AGES = "age group=under 18,18 to 39,40 to 64,65 and over"

# Name: (records a day, further cases of food poisoning a day, the last day on which it sent anything)
SOURCES = {
    "Central walk-in centre": ("60", "74:0 76:3 79:8 83:5", DAYS),
    "Harbour surgery": ("30", "74:0 77:2 80:4 83:2", DAYS),
    "Hillside practice": ("20", "0", DAYS - 5),
}


def load() -> None:
    install(EXAMPLE)


def _add_records(base: KnowledgeBase) -> None:
    change_watch(base, watched=["Meningitis"])
    start = timezone.localdate() - timedelta(days=DAYS - 1)
    day = [start + timedelta(days=number) for number in range(DAYS)]
    add_spans([Context(base=base, variable="season", value=name, first=day[a], last=day[b]) for name, a, b in SEASONS])
    for seed, (name, (volume, outbreak, days)) in enumerate(SOURCES.items(), start=FIRST_SEED):
        simulation = Simulation(
            base,
            days=days,
            start=start.isoformat(),
            volume=volume,
            outbreaks=[f"Salmonellosis@{outbreak}"],
            attributes=[DISTRICTS, AGES],
            exposure="attended the match",
            seed=seed,
        )
        load_as_real(simulation, name)
    # An event that had nothing to do with it, which the predictors should pass over.
    concert = {"name": "open-air concert", "attribute": "district", "place": "Old Town"}
    add_spans([Event(base=base, first=day[75], last=day[80], **concert)])
    analyse(base)


def load_as_real(simulation: Simulation, name: str) -> None:
    """Furnish a demonstration, as if the source had sent the simulator's file. No page or command leads here."""
    source = source_named(simulation.base, name)
    keep_attributes(source, simulation.kept)
    save_source(source)
    rows = enumerate(simulation.rows(), start=2)
    load_rows(source, _("Simulation with seed {}", simulation.seed), simulation.header, rows, lambda _done: None)


EXAMPLE = Example(SLUG, "Walk-in clinic", FOLDER, "*", lambda: read_folder(FOLDER), _add_records)
