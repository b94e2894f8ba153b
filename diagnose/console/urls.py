from django.urls import path

from diagnose.console import views

app_name = "console"
urlpatterns = [
    path("s/<slug:token>/console/", views.console, name="view"),
    path("s/<slug:token>/console/suggest/", views.suggest, name="suggest"),
    path("s/<slug:token>/console/browse/", views.browse, name="browse"),
    path("s/<slug:token>/console/tree/", views.tree, name="tree"),
    path("s/<slug:token>/report/", views.report, name="report"),
]
