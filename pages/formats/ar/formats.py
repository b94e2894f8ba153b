"""Django gives Arabic a decimal comma. With the digits 0 to 9, most of its readers use a point, as CLDR does."""

DECIMAL_SEPARATOR = "."
THOUSAND_SEPARATOR = ","
NUMBER_GROUPING = 3

DATETIME_FORMAT = "j F Y، H:i"  # Django has none for Arabic, and would put the month first
