"""What `telltale serve` is made of.

waitress speaks HTTP, because it gathers a whole request before a thread is spent on it, and so needs no proxy to shield
it from slow clients. It has only one process, so on Linux gunicorn's arbiter forks one for each core and replaces
any that dies or hangs. gunicorn's own workers would give each slow client a thread.
"""
