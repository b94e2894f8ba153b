"""The way from the admin to each base's dashboard and simulator."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from knowledge.access import WATCH, bases_for
from surveillance.models import WatchedBase


@admin.register(WatchedBase)
class WatchedBaseAdmin(admin.ModelAdmin):
    list_display = ["name", "dashboard", "simulator"]
    list_display_links = None
    actions = None

    def get_urls(self) -> list:
        return [url for url in super().get_urls() if (url.name or "").endswith("_changelist")]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return bases_for(request.user, WATCH).filter(current__isnull=False)

    def has_view_permission(self, request: HttpRequest, obj: WatchedBase | None = None) -> bool:
        return self.get_queryset(request).exists()

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: WatchedBase | None = None) -> bool:
        return False

    @admin.display(description=_("Dashboard"))
    def dashboard(self, base: WatchedBase) -> str:
        return format_html('<a href="{}">{}</a>', reverse("surveillance:dashboard", args=[base.slug]), _("Open"))

    @admin.display(description=_("Simulator"))
    def simulator(self, base: WatchedBase) -> str:
        link = reverse("surveillance:simulator", args=[base.slug])
        return format_html('<a href="{}">{}</a>', link, _("Simulate records"))
