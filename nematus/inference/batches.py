"""Running a batch function over items of mixed length, keeping their order."""

from collections.abc import Callable, Iterable, Sequence

from nematus.corpus.batching import inference_batches
from nematus.runtime import map_on_workers, workers


def map_in_batches[Item, Result](
    function: Callable[[list[Item]], Iterable[Result]],
    items: Sequence[Item],
    lengths: Sequence[int],
    batch_size: int,
) -> list[Result]:
    share = min(batch_size, -(-len(items) // workers()))
    # The longest first, so that the workers finish together.
    batches = inference_batches(lengths, share)[::-1]
    outputs = map_on_workers(lambda batch: function([items[index] for index in batch]), batches)
    results: dict[int, Result] = {}
    for batch, output in zip(batches, outputs, strict=True):
        results.update(zip(batch, output, strict=True))
    return [results[index] for index in range(len(items))]
