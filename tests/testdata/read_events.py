"""Prints, for each tag, the steps and values that TensorBoard's own reader finds in a run."""

import json
import sys
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

steps = [
    event.step
    for path in sorted(Path(sys.argv[1]).glob("*tfevents*"))
    for event in LegacyEventFileLoader(str(path)).Load()
]
assert steps == sorted(steps), steps
reader = EventAccumulator(sys.argv[1], size_guidance={"scalars": 0}).Reload()
print(json.dumps({tag: [[e.step, e.value] for e in reader.Scalars(tag)] for tag in reader.Tags()["scalars"]}))
