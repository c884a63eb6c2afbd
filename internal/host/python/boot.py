"""Imports the worker from the sources that the trainer sent, and starts it."""

import importlib
import os
import sys

if sys.version_info < (3, 7):  # noqa: UP036 - this file alone must parse on every Python
    sys.exit("Surefoot needs Python 3.7 or later, and this is " + sys.version.split()[0])

import importlib.machinery

PACKAGE = "surefoot_worker"
greeting = globals()["greeting"]


class Sources:
    """Finds and loads the worker's modules."""

    def find_spec(self, name, path=None, target=None):
        if name.split(".")[0] != PACKAGE:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=name == PACKAGE)

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        file = (module.__name__.partition(".")[2] or "__init__") + ".py"
        exec(compile(greeting["sources"][file], "<surefoot>/" + file, "exec"), module.__dict__)


sys.meta_path.insert(0, Sources())
if sys.platform != "win32" and "kept" not in greeting:
    importlib.import_module(PACKAGE + ".keeper").keep(greeting)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # a world that reads its input gets nothing
importlib.import_module(PACKAGE + ".serve").main(greeting["port"], greeting["token"], greeting["status"])
