from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from engine import InputError
from engine.formats import PARENT_ORDERS
from knowledge.commands import TelltaleCommand
from knowledge.core.tables import network_of
from knowledge.drafts import check_slug
from knowledge.encodings import add_encoding_option
from knowledge.files.importing import keep_nothing, publish_import, read_path
from knowledge.files.previews import understanding_lines, understanding_of
from knowledge.files.reading import IMPORT_EXTENSIONS
from knowledge.history import action
from knowledge.pictures import store_picture


class Command(TelltaleCommand):
    help = "Publish a knowledge base from a sheet, a workbook, a bundle, a network file or an identification key."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help=f"{' '.join(IMPORT_EXTENSIONS)}, or a folder of sheets or of a key")
        parser.add_argument("--slug", help="the base's short name; one that exists gets a new version")
        parser.add_argument(
            "--diagnosis",
            action="append",
            default=[],
            metavar="VARIABLE[=STATE]",
            help="a diagnosis variable of a network, and a state of it that is a disorder; repeat for more",
        )
        parser.add_argument("--several", action="store_true", help="each diagnosis of the sheet is a cause of its own")
        parser.add_argument("--slip", type=float, metavar="P", help="how often an answer is taken to be mistaken")
        parser.add_argument("--public", action="store_true", help="let anyone use it, without an account")
        parser.add_argument("--preview", action="store_true", help="show how the file is read, and store nothing")
        parser.add_argument(
            "--parent-order",
            default="",
            choices=PARENT_ORDERS,
            help="which program made the tables of an .xdsl file that pyAgrum saved",
        )
        parser.add_argument("--ontology", type=Path, metavar="FILE", help="hp.obo, for HPO's phenotype.hpoa")
        parser.add_argument(
            "--only",
            action="append",
            default=[],
            metavar="CATALOGUE",
            help="of HPO's diseases, only those of OMIM, ORPHA or DECIPHER; repeat for more",
        )
        add_encoding_option(parser)

    def handle(self, *args: Any, file: Path, slug: str | None, public: bool, preview: bool, **options: Any) -> None:
        if slug is None and not preview:
            raise InputError("Name the base with --slug, or add --preview to see how the file is read.")
        if slug is not None:
            check_slug(slug)
        reading = {name: options[name] for name in ("several", "slip", "encoding", "parent_order", "ontology", "only")}
        with self.progress("Reading the file"):
            imported = read_path(
                file, diagnoses=options["diagnosis"], keep=keep_nothing if preview else store_picture, **reading
            )
        for notice in imported.notices:
            self.stderr.write(notice, self.style.WARNING)
        if preview or slug is None:
            network_of(imported.document)  # what publishing would refuse
            self.stdout.write("\n".join(understanding_lines(understanding_of(imported.document, imported.typed))))
            self.stdout.write("Nothing was stored.")
            return
        said = len(imported.notices)
        with self.progress("Publishing"):
            version = publish_import(slug, imported, public=public, note=action("base.import", file=file.name))
        for notice in imported.notices[said:]:
            self.stderr.write(notice, self.style.WARNING)
        counts = "{diagnoses:,} diagnoses, {findings:,} findings".format_map(version.summary)
        self.stdout.write(f"Published {slug}, version {version.number}: {counts}.")
