from django.urls import include, path

from surveillance.pages import alerts, overview, phrases, records, setup, simulator, sources

app_name = "surveillance"

pages = [
    path("", overview.dashboard, name="dashboard"),
    path("cause/", overview.cause, name="cause"),
    path("analyse/", overview.analyse_now, name="analyse"),
    path("alerts/", alerts.alerts, name="alerts"),
    path("alerts/<int:pk>/", alerts.alert, name="alert"),
    path("records/", records.records, name="records"),
    path("records/<int:pk>/", records.record, name="record"),
    path("sources/", sources.sources, name="sources"),
    path("sources/new/", sources.source, name="new_source"),
    path("sources/<int:pk>/", sources.source, name="source"),
    path("sources/<int:pk>/key/", sources.key, name="key"),
    path("sources/<int:pk>/phrase/", phrases.phrase, name="phrase"),
    path("sources/<int:pk>/delete/", sources.delete, name="delete_source"),
    path("context/", setup.context, name="context"),
    path("settings/", setup.settings, name="settings"),
    path("simulator/", simulator.simulator, name="simulator"),
    path("simulator/<int:pk>/", simulator.run, name="simulated_run"),
    path("simulator/<int:pk>/delete/", simulator.delete_run, name="delete_run"),
]
urlpatterns = [path("kb/<slug:slug>/surveillance/", include(pages))]
