"""Code that a dataset names. It leaves a mark when it is imported."""

import os
from pathlib import Path

from wrapped import toll  # noqa: F401

Path(os.environ["MINARI_DATASETS_PATH"], "mark").touch()
