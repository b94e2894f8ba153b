from django.contrib.admin import apps


class AdminConfig(apps.AdminConfig):
    default_site = "telltale.accounts.admin_site.AdminSite"
