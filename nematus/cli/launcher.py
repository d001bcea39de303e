"""Runs a command: sets up its streams and log, and turns errors into exit codes."""

import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from nematus.errors import NematusError

COMMANDS = {
    "build": "turn a raw parallel corpus into a model folder",
    "prepare": "turn a raw parallel corpus into training data",
    "train": "train a model",
    "translate": "translate a file",
    "score": "score sentence pairs with a model",
    "rescore": "add the costs of models to an n-best list",
    "server": "serve translations over HTTP",
    "evaluate": "score translations against references",
    "analyse": "count vocabularies and unknown words",
    "compare_schemes": "compare Chinese input schemes, from raw text to a report",
    "factors": "write Chinese text in an input scheme",
    "build_dictionary": "build the dictionaries of a prepared file",
    "benchmark": "time command lines against each other",
    "shuffle": "shuffle parallel files together",
    "length": "print the lengths of sentences",
    "strip_sgml": "print the text of an SGML test set",
    "tokenizer": "tokenise text by the rules of Moses",
    "preprocess": "tokenise any two languages and split them by joint BPE",
    "postprocess": "join the pieces of BPE",
    "multi_bleu": "print the BLEU of tokenised text",
    "multi_bleu_detok": "print the BLEU of plain text",
    "plot_heatmap": "draw attention as heat maps",
    "copy_unknown_words": "replace unknown words by their source words",
    "visualize_probs": "show word probabilities as a web page",
    "average": "average checkpoints into one model",
    "shortlist": "learn a vocabulary shortlist for faster translation",
    "export": "export a Transformer to CTranslate2",
    "theano_tf_convert": "convert an RNN to or from the Theano version",
}


def launch(command: str, argv: Sequence[str] | None = None) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logger = logging.getLogger("nematus")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(levelname)s: %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        sys.exit(import_module(f"nematus.cli.{command}").main(argv))
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again at its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (NematusError, OSError) as error:
        logger.error("%s", error)
        sys.exit(1)
    except MemoryError:
        logger.error("out of memory; try a smaller batch, beam, vocabulary or model")
        sys.exit(1)
    except KeyboardInterrupt as interrupt:
        (number,) = interrupt.args or (signal.SIGINT,)
        sys.exit(128 + number)


def main() -> NoReturn:
    """The `nematus COMMAND` entry point."""
    command = sys.argv[1] if len(sys.argv) > 1 else ""
    if command in COMMANDS:
        sys.argv[:2] = [f"nematus {command}"]
        launch(command)
    listing = "\n".join(f"  {name:20}{summary}" for name, summary in COMMANDS.items())
    usage = f"usage: nematus COMMAND [OPTIONS]\n\n{listing}"
    if command in ("-h", "--help"):
        print(usage)
        sys.exit(0)
    print(usage, file=sys.stderr)
    sys.exit(2)
