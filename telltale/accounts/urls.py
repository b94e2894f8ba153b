from django.contrib.auth import views as auth
from django.urls import path

from pages.resuming import resume
from telltale.accounts import views

urlpatterns = [
    path("accounts/", views.Account.as_view(), name="account"),
    path("accounts/login/", auth.LoginView.as_view(), name="login"),
    path("accounts/logout/", auth.LogoutView.as_view(), name="logout"),
    path("accounts/resume/<str:secret>/", resume, name="resume"),
    path("accounts/invite/", views.invite, name="invite"),
    path("accounts/reset/", views.reset, name="reset"),
    path("accounts/join/<uidb64>/<token>/", views.Join.as_view(), name="join"),
]
