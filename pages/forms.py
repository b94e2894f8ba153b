from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """`{{ form }}` and `{{ field.as_field_group }}` put each error beside its field, the same way on every page."""

    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
