"""Messages in the database: stored as codes with values, and worded for whoever loads them."""

from typing import Any

from django.db import models

from engine.messages import stored, worded


class MessageField(models.JSONField):
    """A message, plain text, or any JSON with messages in it."""

    def get_prep_value(self, value: Any) -> Any:
        return stored(super().get_prep_value(value))

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return worded(super().from_db_value(value, expression, connection))
