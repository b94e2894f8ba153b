from django.contrib import admin
from django.contrib.auth.forms import AuthenticationForm
from django.http import HttpRequest

from knowledge import access


class AdminSite(admin.AdminSite):
    """Its front page is the workbench's, so it opens for anyone who edits a base. Each model guards itself."""

    site_header = site_title = "Telltale"
    login_form = AuthenticationForm
    login_template = "registration/login.html"

    def has_permission(self, request: HttpRequest) -> bool:
        return access.has_workbench(request.user)
