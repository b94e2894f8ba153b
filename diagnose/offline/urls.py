from django.urls import path

from diagnose.offline import views

app_name = "offline"
urlpatterns = [
    path("offline/visitor/", views.visitor, name="visitor"),
    path("kb/<slug:slug>/sync/", views.sync, name="sync"),
    path("kb/<slug:slug>/guide.zip", views.static_site, name="static_site"),
]
