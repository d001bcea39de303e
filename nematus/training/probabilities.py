"""--print_per_token_pro: how likely a model finds each token of its training corpus."""

import logging
from collections.abc import Iterator
from typing import TextIO

import numpy as np

from nematus.checkpoint.arrays import Checkpoint
from nematus.corpus.batching import chunks
from nematus.corpus.encoding import Pair
from nematus.corpus.packing import pack_pairs
from nematus.inference.batches import map_in_batches
from nematus.inference.saved_model import read_model
from nematus.layers.graphs import Graph
from nematus.training.plan import Plan

logger = logging.getLogger(__name__)


def write_token_probabilities(plan: Plan, output: TextIO) -> None:
    """One list for each line of the corpus. Its last number is the closing symbol's."""
    options, corpus = plan.options, plan.data.corpus
    word_costs = Graph(read_model(options, Checkpoint(str(plan.reload))).word_costs)

    def probabilities(pairs: list[Pair]) -> Iterator[list[float]]:
        batch = pack_pairs(pairs, plan.codec.is_bag)
        chances = np.exp(-word_costs(batch).numpy())
        return (chances[batch.target.pairs == index].tolist() for index in range(len(pairs)))

    for indices in chunks(range(len(corpus)), options.batch_size * options.maxibatch_size):
        lengths = corpus.lengths(np.array(indices)).tolist()
        lists = map_in_batches(probabilities, corpus.read(indices), lengths, options.batch_size)
        output.writelines(f"{each}\n" for each in lists)
    logger.info("Wrote the token probabilities of %d pairs", len(corpus))
