"""What Understudy starts: `python -m understudy_flower keys|certificate|link|node`."""

import importlib
import os
import sys
import traceback

from .pipe import Pipe, Trouble


def main() -> None:
    pipe = Pipe()
    task = sys.argv[1]
    status = 1
    try:
        # Only what the task needs is imported, since Flower's server takes a second or two.
        module = importlib.import_module(
            ".keys" if task == "certificate" else f".{task}", __package__
        )
        if (settings := pipe.read()) is not None:
            getattr(module, f"run_{task}")(pipe, settings.fields)
        status = 0
    except Trouble as trouble:
        pipe.write("trouble", kind=trouble.kind, detail=trouble.detail)
    except Exception:
        traceback.print_exc()
    sys.stderr.flush()
    # Threads that wait on the pipe or the network must not keep the process alive.
    os._exit(status)


main()
