"""Ask an expert: a visitor sends photos and a note with her answers, and a base's editors reply."""
