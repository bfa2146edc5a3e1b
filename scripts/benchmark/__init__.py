"""The benchmark command. Start at `command.py`."""
