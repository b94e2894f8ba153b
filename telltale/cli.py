"""The `telltale` command, which is also manage.py."""

import gc
import io
import os
import sys


def main() -> None:
    # Our arrays are small. BLAS threads only spin on them, and fight the server's own threads for the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "telltale.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # the locale's encoding may not hold the names
    # What is imported stays. Searching it for garbage, as it grows and again at exit, took a third of a short command.
    gc.disable()
    from django.core.management import BaseCommand, ManagementUtility

    class Utility(ManagementUtility):
        def fetch_command(self, subcommand: str) -> BaseCommand:
            command = super().fetch_command(subcommand)
            gc.freeze()
            gc.enable()
            return command

    Utility(["telltale", *sys.argv[1:]]).execute()
