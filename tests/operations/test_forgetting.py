from datetime import timedelta
from io import BytesIO

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.utils import timezone
from PIL import Image

from diagnose import sessions
from diagnose.cases.keeping import add_photo
from diagnose.models import Case, Event, Session
from surveillance.intake.sessions import pull_sessions
from surveillance.models import Record, Watch
from telltale.housekeeping import tidy
from tests.interview.writes import record_answer


def finished(base, user=None, days_ago=0, **options):
    session = sessions.start_session(base.current, user, **options)
    record_answer(session, "soft", ["yes"])
    sessions.finish(session)
    Session.objects.filter(pk=session.pk).update(updated_at=timezone.now() - timedelta(days=days_ago))
    return session


def test_a_case_goes_with_its_log_its_photos_and_its_record(base, django_capture_on_commit_callbacks):
    gone, kept = finished(base), finished(base)
    picture = BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "PNG")
    photo = add_photo(gone.case, picture.getvalue(), "photo.png")
    pull_sessions(Watch.objects.create(base=base, use_sessions=True))

    with django_capture_on_commit_callbacks(execute=True):
        call_command("forget", "--case", gone.case.code.lower().replace("-", " "))
    assert [event.session for event in Event.objects.all()] == [kept]
    assert [record.reference for record in Record.objects.all()] == [kept.case.code]
    assert not default_storage.exists(photo.path)


def test_a_users_cases_go_and_nobody_elses(base, make_user):
    finished(base, make_user("leaving"))
    anonymous = finished(base)
    call_command("forget", "--user", "leaving")
    assert list(Case.objects.all()) == [anonymous.case]


def test_old_cases_go_on_schedule_only_where_that_is_set_and_never_from_a_study(base, settings):
    finished(base, days_ago=40)
    kept = [finished(base, days_ago=20), finished(base, days_ago=40, purpose="study")]
    tidy.__wrapped__()
    assert Session.objects.count() == 3
    settings.KEEP_DAYS = 30
    tidy.__wrapped__()
    assert list(Session.objects.order_by("id")) == kept


def test_records_go_by_id_or_by_age(base, tmp_path):
    today = timezone.localdate()
    file = tmp_path / "records.csv"
    file.write_text(f"id,date,findings\na,{today},soft\nb,{today},soft\nc,{today - timedelta(days=40)},soft\n")
    call_command("ingest", "moulds", str(file), "--source", "store")
    call_command("forget", "--record", "a", "--source", "store", "--base", "moulds")
    call_command("forget", "--older-than", "30")
    assert [record.reference for record in Record.objects.all()] == ["b"]


@pytest.mark.parametrize("arguments", [["--case", "NONE-SUCH"], ["--record", "a"], ["--older-than", "-1"]])
def test_a_request_that_matches_nothing_or_is_incomplete_says_so(base, arguments):
    finished(base)
    with pytest.raises(CommandError):
        call_command("forget", *arguments)
    assert Case.objects.count() == 1
