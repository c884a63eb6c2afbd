"""A file that imports a package which is not installed."""

import no_such_simulator  # noqa: F401
