"""The ``graphclust`` command: a file in; a summary, labels, GraphML or a web page out."""

import os
import sys
import warnings
from collections.abc import Sequence

from graphclust.cli.arguments import parse_arguments
from graphclust.cli.terminal import complain

INTERRUPTED = 130  # what shells expect after Ctrl-C


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. A failure prints one line."""
    options = parse_arguments(arguments)
    try:
        from graphclust.cli.job import run  # only now, so that --help is quick

        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain("warning", message)
            run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # such as into head; Python would fail again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        complain("error", f"{error.filename}: {error.strerror}." if error.filename else error)
        return 1
    except Exception as error:
        is_explained = isinstance(error, ValueError | TypeError | RuntimeError | ImportError)
        complain("error", error if is_explained else repr(error))
        return 1
    return 0
