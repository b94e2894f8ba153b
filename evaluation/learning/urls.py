from django.urls import path

from evaluation.learning import views

app_name = "learning"
urlpatterns = [
    path("learn/", views.new, name="new"),
    path("learn/<int:number>/", views.columns, name="columns"),
    path("kb/<slug:slug>/learn/", views.improve, name="improve"),
    path("kb/<slug:slug>/learn/<int:number>/", views.report, name="report"),
    path("kb/<slug:slug>/learn/<int:number>/support/", views.support, name="support"),
    path("kb/<slug:slug>/learn/<int:number>/adopt/", views.adopt, name="adopt"),
    path("kb/<slug:slug>/learn/<int:number>/discard/", views.discard, name="discard"),
    path("kb/<slug:slug>/learn/<int:number>/review/", views.review, name="review"),
    path("kb/<slug:slug>/learn/<int:number>/again/", views.again, name="again"),
    path("kb/<slug:slug>/learn/<slug:path>/", views.start, name="start"),
]
