"""BLEU of the plain translations on standard input, tokenised as by mteval-v13a."""

from collections.abc import Sequence

from nematus.cli.multi_bleu import print_bleu


def main(argv: Sequence[str] | None = None) -> None:
    print_bleu(argv, __doc__, tokenise=True)
