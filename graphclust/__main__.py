"""``python -m graphclust``, which is the ``graphclust`` command."""

import sys

from graphclust.cli import main

if __name__ == "__main__":
    sys.exit(main())
