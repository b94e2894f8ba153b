"""Accounts in the admin. Rights come from roles in a knowledge base, so groups and permissions would grant nothing."""

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminUserCreationForm, UserChangeForm
from django.contrib.auth.models import Group, User
from django.utils.translation import gettext_lazy as _

from telltale.accounts.inviting import namesake

admin.site.unregister([Group, User])


class DistinctName(forms.ModelForm):
    def clean_username(self) -> str:
        name = self.cleaned_data["username"]
        if name != self.instance.username and (other := namesake(name, but=self.instance.username)):
            raise forms.ValidationError(_("“%s” has an account, and this name is too like it.") % other.username)
        return name


class AddForm(DistinctName, AdminUserCreationForm):
    pass


class ChangeForm(DistinctName, UserChangeForm):
    pass


@admin.register(User)
class AccountAdmin(UserAdmin):
    form, add_form = ChangeForm, AddForm
    list_filter = ()
    readonly_fields = ("last_login", "date_joined")
    fieldsets = (
        (None, {"fields": ("username", "password", "first_name", "last_name", "email")}),
        (_("Access"), {"fields": ("is_active", "is_staff", "is_superuser", "last_login", "date_joined")}),
    )
