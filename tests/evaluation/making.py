"""Sessions, files and studies for the evaluation tests."""

import csv
from io import BytesIO

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from diagnose import sessions
from diagnose.confirming import confirm
from evaluation.models import Study
from evaluation.studies import conduct
from evaluation.studies.specimens import Described, add_specimens
from tests.interview.writes import record_answer, record_skip

HOME = "/kb/moulds/evaluation/"


def play(base, answers, *, truth="", finish=True, **options):
    session = sessions.start_session(base.current, **options)
    for finding, value in answers:
        record_answer(session, finding, [value]) if value else record_skip(session, finding)
    if finish:
        sessions.finish(session)
    if truth:
        confirm(session.case, truth, None)
    return session


def upload(text, name="cases.csv"):
    return SimpleUploadedFile(name, text.encode())


def jpeg(colour="red"):
    buffer, exif = BytesIO(), Image.Exif()
    exif[0x010E] = "described as Penicillium"
    Image.new("RGB", (120, 90), colour).save(buffer, "JPEG", exif=exif)
    return buffer.getvalue()


def rows_of(response):
    return list(csv.DictReader(b"".join(response.streaming_content).decode().splitlines()))


def tables_of(sections):
    return {table.title: table for section in reversed(sections) for table in section.tables}


def small_study(base, people=4, specimens=6):
    """Every second specimen is blue, and the expert finds just those soft."""
    study = Study.objects.create(base=base, version=base.current, title="Class")
    kinds = [("blue", {"soft": ["yes"], "spores": ["no"]}), ("grey", {"soft": ["no"], "spores": ["no"]})]
    add_specimens(study, [Described(f"lab-{number}", *kinds[number % 2]) for number in range(specimens)])
    conduct.add_participants(study, people, specimens, "novice", np.random.default_rng(0))
    return study
