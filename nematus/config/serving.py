"""The options of server.py."""

from dataclasses import dataclass

from nematus import limits
from nematus.config.inference import (
    WIDEST_BEAM,
    DecodingOptions,
    length_limit_option,
    minibatch_option,
    processes_option,
)
from nematus.config.option import POSITIVE, Check, Options, one_of, option


def _between(lowest: int, highest: int) -> Check:
    return Check(f"from {lowest} to {highest:,}", lambda value: lowest <= value <= highest)


@dataclass
class RequestLimits(Options):
    """limits on requests"""

    max_body_bytes: int = option(1 << 20, "the largest request body", check=POSITIVE)
    max_segments: int = option(1_000, "the most segments in a request", check=POSITIVE)
    max_segment_tokens: int = option(
        1_000,
        "the most tokens in a segment; raw text may have ten times as many characters",
        check=_between(1, limits.SENTENCE_TOKENS),
    )
    max_beam_width: int = option(
        100, "the widest beam that a request may ask for", check=_between(1, WIDEST_BEAM)
    )
    max_queue: int = option(
        256, "the most requests in progress; any more are answered with 503", check=POSITIVE
    )


@dataclass
class ServerOptions(RequestLimits, DecodingOptions):
    """server"""

    host: str = option(
        "127.0.0.1", "the address to listen on; 0.0.0.0 means every interface", metavar="ADDRESS"
    )
    port: int = option(8080, "the port; 0 takes a free one and logs it", check=_between(0, 65535))
    style: str = option(
        "Nematus", "the format of requests; there is one", check=one_of("Nematus"), metavar="NAME"
    )
    threads: int = option(4, "threads that read requests and write answers", check=POSITIVE)
    num_processes: int | None = processes_option(1)
    minibatch_size: int = minibatch_option()
    translation_maxlen: int = length_limit_option()
