from typing import NoReturn

from django.contrib import admin
from django.http import Http404, HttpRequest
from django.urls import include, path

from diagnose import home
from jobs import views as jobs
from knowledge import views as knowledge
from telltale.api import api, no_such_call
from telltale.examples import views as examples


def nowhere(request: HttpRequest, **parts: str) -> NoReturn:
    raise Http404


handler400 = "telltale.limits.bad_request"
handler500 = "telltale.limits.server_error"

urlpatterns = [
    path("", include("diagnose.interview.urls")),
    path("", include("diagnose.offline.urls")),
    path("", home.home, name="home"),
    path("kb/<slug:slug>/", home.base, name="base"),
    path("pictures/<slug:slug>/<slug:digest>/<int:size>.webp", knowledge.picture, name="picture"),
    path("jobs/", jobs.unfinished, name="jobs"),
    path("jobs/<uuid:job_id>/", jobs.job, name="job"),
    path("jobs/<uuid:job_id>/cancel/", jobs.cancel, name="cancel_job"),
    path("", include("diagnose.console.urls")),
    path("", include("diagnose.cases.urls")),
    path("", include("asking.urls")),
    path("", include("evaluation.urls")),
    path("", include("surveillance.urls")),
    path("api/v1/", api.urls),
    path("api/v1/<path:address>", no_such_call),
    path("", include("telltale.accounts.urls")),
    path("admin/examples/", examples.examples, name="examples"),
    path("admin/", include("knowledge.workbench.urls")),
    path("admin/", include("evaluation.learning.urls")),
    # The admin's own view would give any expert the secret address of any row, by its number.
    path("admin/r/<path:content_type_id>/<path:object_id>/", nowhere),
    path("admin/", admin.site.urls),
]
