"""Reading settings from the environment and the data folder, failing loudly."""

import os
import re
import secrets
from pathlib import Path

from django.core.files import locks
from platformdirs import user_data_path


def data_folder() -> Path:
    folder = Path(os.environ.get("TELLTALE_HOME") or user_data_path("telltale", appauthor=False)).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise SystemExit(f"The data folder {folder} cannot be made: {error.strerror}. Set TELLTALE_HOME.") from None
    return folder.resolve()


def secret_key(folder: Path) -> str:
    path = folder / "secret_key"
    path.touch(mode=0o600)
    with path.open("r+") as file:
        locks.lock(file, locks.LOCK_EX)  # processes that start together must end up with the same key
        if not (key := file.read().strip()):
            file.write(key := secrets.token_urlsafe(50))
    return key


def whole_number(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not text.isdecimal():
        raise SystemExit(f"{name} is “{text}”. Set it to a whole number, 0 or more.")
    return int(text)


def origins(name: str) -> list[str]:
    """As a browser writes them in the header `Origin`, which is compared letter for letter."""
    found = []
    for site in listed(name):
        if not (match := re.fullmatch(r"(https?)://([a-z0-9.-]+)(:[0-9]{1,5})?/?", site.lower())):
            raise SystemExit(f"{name} holds “{site}”. Give each site like https://www.example.org, with no path or *.")
        scheme, host, port = match.groups("")
        found.append(f"{scheme}://{host}{'' if (scheme, port) in (('http', ':80'), ('https', ':443')) else port}")
    return found


def listed(name: str) -> list[str]:
    return [part.strip() for part in os.environ.get(name, "").split(",") if part.strip()]
