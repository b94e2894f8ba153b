"""Release 0.1 stored uploads in Windows-1252 as they came, and guessed their encoding each time."""

from importlib import import_module

from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from evaluation.models import Run
from evaluation.runs.options import Options, Source
from evaluation.runs.running import start_run
from jobs.models import Job

TEXT = "id,soft,diagnosis\nMüller’s,yes,blue\n"


def test_a_run_that_kept_such_a_file_can_be_repeated(base, make_user, django_capture_on_commit_callbacks):
    options = Options(source=Source(kind="file", file_name="c.csv"), versions=[1])
    for encoding in ("cp1252", "utf-8", "utf-16"):
        Run.objects.create(base=base, title=encoding, options=options.model_dump(), cases=TEXT.encode(encoding))
    import_module("evaluation.migrations.0002_second_release").recode_cases(apps, connection.schema_editor())
    stored = {run.title: bytes(run.cases) for run in Run.objects.all()}
    assert stored == {"cp1252": TEXT.encode(), "utf-8": TEXT.encode(), "utf-16": TEXT.encode("utf-16")}
    with django_capture_on_commit_callbacks(execute=True):
        start_run(base, make_user("eve"), "Again", options, stored["cp1252"])
    assert Job.objects.get().status == Job.Status.DONE


def test_waiting_uploads_are_recoded_and_nothing_else_is_touched():
    late = "a,b\n" + "plain,text\n" * 100_000 + "grün,é\n"
    others = [TEXT.encode("utf-8-sig"), TEXT.encode("utf-16-le"), b"\xff\xd8\xff\xe0\0\x10JFIF", b"<?xml ?>\xb9"]
    contents = [late.encode("cp1252"), *others]
    names = [default_storage.save(f"uploads/{number}", ContentFile(each)) for number, each in enumerate(contents)]
    for _twice in range(2):
        import_module("jobs.migrations.0002_second_release").recode_uploads(apps, None)
    for name, content in zip(names, [late.encode(), *others], strict=True):
        with default_storage.open(name) as file:
            assert file.read() == content
