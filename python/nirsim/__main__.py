"""`python -m nirsim`, for an environment whose scripts are not on the PATH."""

import os
import sys

from ._program import executable

if __name__ == "__main__":
    os.execv(executable(), ["nirsim", *sys.argv[1:]])
