"""Finding a broken reward: functions of samples, scores and records. Nothing here runs a model.

For a suite that pays any reply which mentions the gold:

- `check` finds before the run that "3 or 4 or 5" is paid, and says so as a `Finding`.
- `report` shows after it, from the records, that replies grew longer while accuracy stood still.

Both use `group_signal`, which counts what the differences within each group would teach.
"""
