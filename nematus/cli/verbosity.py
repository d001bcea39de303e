"""What -v does to the log."""

import logging


def set_verbosity(verbose: bool) -> None:
    if verbose:
        logging.getLogger("nematus").setLevel(logging.DEBUG)
