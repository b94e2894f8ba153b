"""Short ways to write small keys and to read them."""

import io

from PIL import Image

from knowledge.core.compiled import Compiled
from knowledge.core.copies import picture_copies
from knowledge.files.loading import read_base
from tests.files.reading import stream, zipped

CHARS = """*SHOW ~ Three trees - character list.
*CHARACTER LIST
#1. leaves <presence>/ 1. present/ 2. absent/
#2. leaves <shape>/
   1. linear/
   2. ovate <egg-shaped>/
   3. round/
#3. height/ m/
#4. <common name>/
#5. bark and/or cork/ 1. smooth/ 2. flaky/ 3. deeply fissured/
#6. petals/
"""
SPECS = "*NUMBER OF CHARACTERS 6\n*CHARACTER TYPES 2,OM 3,RN 4,TE 6,IN\n*NUMBERS OF STATES 2,3 5,3\n"


def keep(data, name):
    return picture_copies(data, name)[0]


def read(content, name, **options):
    return read_base(stream(content), name, keep=keep, **options)


def delta(items, specs="", chars=CHARS, **others):
    files = {"chars": chars, "items": f"*ITEM DESCRIPTIONS\n{items}", "specs": SPECS + specs, **others}
    return read(zipped(files), "key.zip")


def nexus(matrix, form="", size="NTAX=2 NCHAR=3", labels="", after=""):
    text = f"#NEXUS\nBEGIN DATA;\nDIMENSIONS {size};\nFORMAT {form};\n{labels}\nMATRIX\n{matrix}\n;\nEND;\n{after}"
    return read(text, "key.nex")


def named(label, more=""):
    return f"<Representation><Label>{label}</Label>{more}</Representation>"


def categorical(name, label, *states, more=""):
    """The states of the character `c` are `c1`, `c2` and so on."""
    own = "".join(
        f'<StateDefinition id="{name}{i}">{named(each)}</StateDefinition>' for i, each in enumerate(states, 1)
    )
    return f'<CategoricalCharacter id="{name}">{named(label, more)}<States>{own}</States></CategoricalCharacter>'


def scored(name, *states):
    own = "".join(each if each.startswith("<") else f'<State ref="{each}"/>' for each in states)
    return f'<Categorical ref="{name}">{own}</Categorical>'


def described(label, *scores, more="", scope=""):
    scope = scope and f'<Scope><TaxonName ref="{scope}"/></Scope>'
    return (
        f"<CodedDescription>{named(label, more)}{scope}<SummaryData>{''.join(scores)}</SummaryData></CodedDescription>"
    )


def sdd_text(characters, descriptions, more="", language="en"):
    return (
        '<?xml version="1.0"?>\n<!-- exported -->\n<Datasets xmlns="http://rs.tdwg.org/UBIF/2006/">'
        f'<Dataset xml:lang="{language}">{named("Trees")}<Characters>{"".join(characters)}</Characters>'
        f"<CodedDescriptions>{''.join(descriptions)}</CodedDescriptions>{more}</Dataset></Datasets>"
    )


def sdd(*parts, **options):
    return read(sdd_text(*parts, **options), "key.sdd.xml")


def cells(imported, finding):
    return finding_of(imported, finding).table.cells


def finding_of(imported, name):
    return Compiled(imported.document).names.finding(name)


def taxon_of(imported, key):
    return imported.document.sole_diagnosis.state(key)


def notices(imported):
    return "\n".join(imported.notices)


def png(colour):
    Image.new("RGB", (8, 8), colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()
