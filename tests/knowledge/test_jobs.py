from datetime import timedelta

import pytest
from django.utils import timezone

from engine import InputError
from jobs import queue as jobs
from jobs.models import Job
from jobs.registry import job

pytestmark = pytest.mark.django_db


@job("test.succeed")
def succeed(progress, address):
    progress(1, 2, "Half way")
    return address


@job("test.refuse")
def refuse(progress):
    raise InputError("Cell B2 is <blank>.")


@job("test.crash")
def crash(progress):
    raise KeyError("a private detail")


def test_a_finished_job_leads_its_owner_and_nobody_else_to_the_result(client, make_user):
    owner = make_user("owner")
    job = jobs.start_job(succeed, "Import", user=owner, address="/done/")
    client.force_login(make_user("other"))
    assert client.get(job.get_absolute_url()).status_code == 404
    client.force_login(owner)
    assert client.get(job.get_absolute_url()).url == "/done/"


def test_bad_input_is_shown_and_a_crash_is_not(client, make_user):
    owner = make_user("owner")
    client.force_login(owner)
    assert "Cell B2 is &lt;blank&gt;." in client.get(jobs.start_job(refuse, "A", user=owner).get_absolute_url()).text
    page = client.get(jobs.start_job(crash, "B", user=owner).get_absolute_url()).text
    assert "could not be finished" in page
    assert "private detail" not in page


@pytest.mark.parametrize(("silent", "attempts", "status"), [(60, 1, "done"), (1, 1, "running"), (60, 3, "failed")])
def test_a_job_whose_worker_died_is_run_again_but_not_for_ever(silent, attempts, status):
    job = jobs.start_job(succeed, "Import", address="/done/")
    Job.objects.update(status="running", attempts=attempts, alive_at=timezone.now() - timedelta(seconds=silent))
    jobs.recover_jobs()
    job.refresh_from_db()
    assert job.status == status
