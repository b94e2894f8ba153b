from django.urls import path

from diagnose.interview import views

app_name = "diagnose"
urlpatterns = [
    path("s/<slug:token>/q/<int:number>/", views.question, name="question"),
    path("s/<slug:token>/", views.interview, name="interview"),
    path("s/<slug:token>/opening/", views.opening, name="opening"),
    path("s/<slug:token>/finish/", views.finish, name="finish"),
    path("s/<slug:token>/result/", views.result, name="result"),
    path("s/<slug:token>/photos/<slug:photo>.webp", views.specimen_photo, name="photo"),
    path("kb/<slug:slug>/start/", views.start, name="start"),
    path("kb/<slug:slug>/preview/", views.preview, name="preview"),
]
