"""Made-up records, and what the detector makes of them. Nothing here can write a record, an alert or a mail."""
