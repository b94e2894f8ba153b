from django.apps import AppConfig

from engine.messages import translate_with
from pages.languages.wording import fill_in


class PagesConfig(AppConfig):
    name = "pages"

    def ready(self) -> None:
        translate_with(fill_in)
