"""Starting TensorFlow, and sharing the machine's cores."""

import gc
import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

logger = logging.getLogger(__name__)


# Up to this many cores, a batch on each beats all of them working on one batch.
_FEW_CORES = 4

# For each precision: a GPU's compute capability, and the features of which a CPU needs one.
_FAST_PRECISIONS = {
    "bfloat16": ((8, 0), {"avx512_bf16", "amx_bf16", "bf16"}),
    "float16": ((7, 0), {"avx512_fp16", "amx_fp16"}),
    "int8": ((7, 5), {"avx512_vnni", "avx_vnni", "amx_int8", "asimddp"}),
}
_CPU_INFO = Path("/proc/cpuinfo")

_batches_at_once: int | None = None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def _start_up_notices_hidden() -> Iterator[None]:
    """TensorFlow's libraries write to stderr as they load, whatever the log level."""
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") in ("0", "1"):
        yield
        return
    stderr = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


@cache
def _spare_the_collector() -> None:
    """Or each full collection walks through all of TensorFlow's modules.

    Only once: what is frozen is never collected, and that must not happen to an earlier model.
    """
    gc.freeze()


def start_tensorflow(core_per_batch: bool = True, batches_at_once: int | None = None) -> None:
    """Set TensorFlow up for a command. It must not have run anything yet.

    The cores are shared among `batches_at_once`; by default, few cores each get their own batch.
    """
    global _batches_at_once
    # Off by default on CPUs without AVX-512, where it is faster too.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    with _start_up_notices_hidden():
        import tensorflow as tf

        gpus = tf.config.list_physical_devices("GPU")
    _spare_the_collector()
    if not gpus:  # oneDNN's product with a fused bias is slower than the two apart
        tf.config.optimizer.set_experimental_options({"remapping": False})
    for gpu in gpus:
        with suppress(RuntimeError, ValueError):  # a calling program has set the GPU up
            tf.config.experimental.set_memory_growth(gpu, True)
    threads = 0  # TensorFlow's own choice
    if batches_at_once:
        threads = max(1, _cores() // batches_at_once)
    elif core_per_batch and not gpus and _cores() <= _FEW_CORES:
        threads = 1
    _batches_at_once = batches_at_once
    if threads and "TF_NUM_INTRAOP_THREADS" not in os.environ:
        with suppress(RuntimeError):  # a program that has used TensorFlow keeps its threads
            tf.config.threading.set_intra_op_parallelism_threads(threads)
    logger.info("Running on %s", "GPU" if gpus else f"{_cores()} CPU cores")


def devices() -> list[str]:
    """Those that training uses: all the visible GPUs, or else the CPU."""
    import tensorflow as tf

    return [each.name for each in tf.config.list_logical_devices("GPU" if has_gpu() else "CPU")]


def has_gpu() -> bool:
    import tensorflow as tf

    return bool(tf.config.get_visible_devices("GPU"))


def is_fast(precision: str) -> bool:
    """Whether the device has instructions for products in this precision."""
    import tensorflow as tf

    if precision == "float32":
        return True
    capability, features = _FAST_PRECISIONS[precision]
    if gpus := tf.config.get_visible_devices("GPU"):
        details = tf.config.experimental.get_device_details(gpus[0])
        return details.get("compute_capability", capability) >= capability
    return _CPU_INFO.exists() and not features.isdisjoint(_CPU_INFO.read_text().split())


def say_if_slow(precision: str) -> None:
    if not is_fast(precision):
        logger.warning("This device has no fast path for %s: float32 will be quicker", precision)


def workers() -> int:
    """How many batches to run at once: one per core, if each operation keeps to one thread."""
    import tensorflow as tf

    if _batches_at_once:
        return _batches_at_once
    return _cores() if tf.config.threading.get_intra_op_parallelism_threads() == 1 else 1


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size)


def map_on_workers[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    pool: ThreadPoolExecutor | None = None,
) -> list[Result]:
    import tensorflow as tf

    try:
        return list((pool or _pool(workers())).map(function, items))
    except tf.errors.ResourceExhaustedError as error:
        raise MemoryError(error.message) from None
