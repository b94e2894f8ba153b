"""What every command shares: it works on an empty data folder, and bad input gets a message, not a traceback."""

import os
import sys
from typing import Any

from django.conf import settings
from django.core.files import locks
from django.core.management import BaseCommand, CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from engine import InputError
from engine.messages import message as _
from jobs.outages import StorageAway, is_database_away, is_disk_full
from jobs.terminal import TerminalProgress
from knowledge.core.upgrades import FORMAT
from knowledge.models import Draft, KnowledgeBase


def needs_migrating() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def unfinished_for(away: StorageAway) -> CommandError:
    return CommandError(_("{} This was not finished, so run it again afterwards.", away))


class TelltaleCommand(BaseCommand):
    requires_system_checks: list[str] = []  # they import every view, which a command has no use for
    migrates = True

    def execute(self, *args: Any, **options: Any) -> Any:
        self.stderr.style_func = None  # progress goes there too, and is no error
        try:
            self.prepare_database()
            return super().execute(*args, **options)
        except InputError as error:
            raise CommandError(str(error)) from None
        except StorageAway as away:
            raise unfinished_for(away) from None
        except BrokenPipeError:
            # The reader, such as `head`, has seen enough. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise SystemExit(1) from None
        except (OSError, DatabaseError) as error:
            if is_disk_full(error):
                raise CommandError(
                    _("The disk is full, so this was not finished. Make room, and run it again.")
                ) from None
            if is_database_away(error):
                raise CommandError(_("The database does not answer, so this was not finished. Run it again.")) from None
            if not isinstance(error, OSError) or error.filename is None:
                raise
            raise CommandError(_("{}: {}. Check the path.", error.filename, error.strerror)) from None

    def progress(self, message: str) -> TerminalProgress:
        """A context for long work, which is called as a job's progress is."""
        return TerminalProgress(self.stderr, message)

    def prepare_database(self) -> None:
        # Commands that start together on an empty data folder take turns, or each would create the same tables.
        with (settings.HOME / "migrating.lock").open("w") as turn:
            locks.lock(turn, locks.LOCK_EX)
            try:
                pending = needs_migrating()
            except DatabaseError as error:
                if is_disk_full(error):
                    raise
                problem = _("The database cannot be opened: {}. Check DATABASE_URL and TELLTALE_HOME.", error)
                raise CommandError(problem) from None
            # Drafts are upgraded after the last migration, so a start that was cut short may have left some.
            if self.migrates and (pending or Draft.objects.filter(format__lt=FORMAT).exists()):
                call_command("migrate", verbosity=0, skip_checks=True)


def published_base(slug: str) -> KnowledgeBase:
    """The base that a command names. It has a current version."""
    published = KnowledgeBase.objects.filter(current__isnull=False)
    if base := published.select_related("current").filter(slug__iexact=slug.strip()).first():
        return base
    slugs = ", ".join(published.values_list("slug", flat=True)[:20])
    remedy = _("Use one of: {}.", slugs) if slugs else _("Run `telltale examples` or `telltale import_kb` first.")
    raise InputError(_("No published knowledge base has the slug “{}”. {}", slug, remedy))
