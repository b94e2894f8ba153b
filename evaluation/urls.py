from django.urls import include, path

from evaluation.comparison import rater
from evaluation.comparison import views as comparisons
from evaluation.logs import lab_views
from evaluation.logs import views as logs
from evaluation.runs import views as runs
from evaluation.studies import guests, tending
from evaluation.studies import views as studies

REPORT = "report.<slug:extension>"

for_evaluators = [
    path("", logs.dashboard, name="dashboard"),
    path(REPORT, logs.dashboard),
    path("sessions/", logs.sessions, name="sessions"),
    path("sessions/<int:number>/", logs.session, name="session"),
    path("sessions.csv", logs.export, {"table": "sessions"}, name="export-sessions"),
    path("events.csv", logs.export, {"table": "events"}, name="export-events"),
    path("lab-results/", lab_views.lab_results, name="labs"),
    path("runs/", runs.runs, name="runs"),
    path("runs/new/", runs.new_run, name="new-run"),
    path("runs/<int:number>/", runs.run, name="run"),
    path(f"runs/<int:number>/{REPORT}", runs.run),
    path("runs/<int:number>/repeat/", runs.repeat_run),
    path("runs/<int:number>/delete/", runs.delete_run),
    path("comparisons/", comparisons.comparisons, name="comparisons"),
    path("comparisons/new/", comparisons.new_comparison, name="new-comparison"),
    path("comparisons/<int:number>/", comparisons.comparison, name="comparison"),
    path(f"comparisons/<int:number>/{REPORT}", comparisons.comparison),
    path("comparisons/<int:number>/ratings.csv", comparisons.ratings, name="comparison-ratings"),
    path("comparisons/<int:number>/delete/", comparisons.delete_comparison),
    path("studies/", studies.studies, name="studies"),
    path("studies/new/", studies.new_study, name="new-study"),
    path("studies/<int:number>/", studies.study, name="study"),
    path("studies/<int:number>/codes/", studies.codes, name="study-codes"),
    path("studies/<int:number>/report/", studies.report, name="study-report"),
    path(f"studies/<int:number>/{REPORT}", studies.report),
    path("studies/<int:number>/answers.csv", studies.answers, name="study-answers"),
    path("studies/<int:number>/specimens/<int:row>/", tending.specimen, name="specimen"),
    path("studies/<int:number>/participants/remove/", tending.remove_participants, name="remove-participants"),
    path("studies/<int:number>/draft/", tending.send_to_draft, name="study-draft"),
    path("studies/<int:number>/delete/", tending.delete_study),
    path("sessions/<int:number>/study/", tending.tend_interview, name="tend-interview"),
]

app_name = "evaluation"
urlpatterns = [
    path("evaluation/", logs.bases, name="bases"),
    path("kb/<slug:slug>/evaluation/", include(for_evaluators)),
    path("study/", guests.join, name="join"),
    path("study/<slug:code>/", guests.participant, name="participant"),
    path("study/expert/<slug:token>/", guests.expert, name="expert"),
    path("study/expert/<slug:token>/<slug:address>/", guests.reference, name="reference"),
    path("study/expert/<slug:token>/photos/<slug:photo>.webp", guests.photo, name="photo"),
    path("rate/<slug:token>/", rater.rater, name="rater"),
    path("rate/<slug:token>/<int:number>/", rater.rate, name="rate"),
]
