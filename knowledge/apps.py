from django.apps import AppConfig
from django.db.models.signals import post_migrate


class KnowledgeConfig(AppConfig):
    name = "knowledge"

    def ready(self) -> None:
        from knowledge.upgrading import upgrade_bases

        post_migrate.connect(upgrade_bases, sender=self)
