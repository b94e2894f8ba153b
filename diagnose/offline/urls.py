from django.urls import path

from diagnose.offline import views

app_name = "offline"
urlpatterns = [
    path("offline/visitor/", views.visitor, name="visitor"),
    path("offline/device/", views.device, name="device"),
    path("service-worker.js", views.service_worker, name="worker"),
    path("kb/<slug:slug>/manifest.webmanifest", views.manifest, name="manifest"),
    path("kb/<slug:slug>/offline/", views.listing, name="listing"),
    path("kb/<slug:slug>/offline/page/", views.page, name="page"),
    path("kb/<slug:slug>/sync/", views.sync, name="sync"),
    path("kb/<slug:slug>/guide.zip", views.static_site, name="static_site"),
]
