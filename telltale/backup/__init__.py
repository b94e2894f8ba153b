"""A backup is one zip that any database can restore.

manifest.json      the format, the migrations that were applied, and each table's columns and row count
tables/NAME.jsonl  one JSON list for each row
files/…            pictures, photos and uploads, under their names in the storage
"""

FORMAT = 1  # of this layout; what the rows mean is told by the migrations
MANIFEST = "manifest.json"
FILES = "files/"
# Sign-ins, their failures and forms under way belong to the running site, and a stolen backup must not resume them.
LEFT_OUT = ("sessions", "axes", "pages")


def table_entry(table: str) -> str:
    return f"tables/{table}.jsonl"
