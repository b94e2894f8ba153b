from django.urls import path

from diagnose.cases import views

app_name = "cases"
urlpatterns = [
    path("cases/", views.case_list, name="list"),
    path("cases/<slug:code>/", views.detail, name="detail"),
    path("cases/<slug:code>/delete/", views.delete, name="delete"),
    path("cases/<slug:code>/report/", views.report, name="report"),
    path("cases/<slug:code>/photos/<slug:token>.webp", views.photo, name="photo"),
    path("cases/<slug:code>/photos/<slug:token>/remove/", views.discard_photo, name="remove_photo"),
    path("accounts/keys/", views.keys, name="keys"),
    path("accounts/keys/<int:number>/revoke/", views.revoke, name="revoke"),
]
