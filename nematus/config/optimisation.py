"""The options of train.py that shape an update."""

import os
from dataclasses import dataclass, fields

from nematus.config.option import FRACTION, NOT_NEGATIVE, POSITIVE, Check, Options, one_of, option
from nematus.config.presets import PRESETS
from nematus.config.risk import RiskOptions, SamplingOptions, parse_metrics
from nematus.errors import NematusError

SEEDS = 2**31
PER_TOKEN = "per-token-cross-entropy"
MINIMUM_RISK = "MRT"

OWN_STEP_SIZE = ("adadelta", "rmsprop")  # optimisers that have no learning rate


@dataclass
class ObjectiveOptions(Options):
    """objective"""

    loss_function: str = option(
        "cross-entropy",
        f"cross-entropy, averaged over sentences; {PER_TOKEN}, averaged over target words; "
        f"or {MINIMUM_RISK}, minimum risk training",
        check=one_of("cross-entropy", PER_TOKEN, MINIMUM_RISK),
        metavar="NAME",
    )
    objective: str | None = option(
        None,
        "the Theano branch's way to choose the loss: CE for a cross-entropy, or MRT",
        check=one_of("CE", MINIMUM_RISK),
        metavar="NAME",
    )
    label_smoothing: float = option(0.0, "probability spread over all words", check=FRACTION)
    decay_c: float = option(
        0.0, "add this times half the weights' sum of squares to the loss", check=NOT_NEGATIVE
    )
    map_decay_c: float = option(
        0.0,
        "add this times half the weights' squared distance from --prior_model to the loss",
        check=NOT_NEGATIVE,
    )
    prior_model: str | None = option(
        None, "the model that --map_decay_c pulls towards; with nothing to reload, start from it"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.objective == MINIMUM_RISK and self.loss_function != PER_TOKEN:
            self.loss_function = MINIMUM_RISK
        if self.objective and (self.objective == "CE") == (self.loss_function == MINIMUM_RISK):
            raise NematusError(
                f"--objective {self.objective} contradicts --loss_function {self.loss_function}"
            )
        if self.map_decay_c and not self.prior_model:
            raise NematusError("--map_decay_c needs --prior_model")


@dataclass
class SubBatchOptions(Options):
    """sub-batches, for a batch that does not fit in memory"""

    gradient_aggregation_steps: int = option(
        1, "run each batch in up to this many parts, and add their gradients", check=POSITIVE
    )
    max_sentences_per_device: int = option(
        0, "run each batch in parts of at most this many sentences; 0 for any", check=NOT_NEGATIVE
    )
    max_tokens_per_device: int = option(
        0,
        "run each batch in parts of at most this many tokens a side, counting every sentence "
        "as the part's longest; 0 for any",
        check=NOT_NEGATIVE,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(self._ways_to_split) > 1:
            raise NematusError(
                "give only one of --gradient_aggregation_steps, --max_sentences_per_device and "
                "--max_tokens_per_device"
            )

    @property
    def _ways_to_split(self) -> list[bool]:
        limits = (self.max_sentences_per_device, self.max_tokens_per_device)
        return [self.gradient_aggregation_steps > 1, *map(bool, limits)]

    @property
    def splits_batches(self) -> bool:
        return any(self._ways_to_split)


@dataclass
class UpdateOptions(SamplingOptions, RiskOptions, SubBatchOptions, ObjectiveOptions):
    """optimisation"""

    preset: str | None = option(
        None,
        f"take defaults from {' or '.join(PRESETS)}",
        check=one_of(*PRESETS),
        metavar="NAME",
    )
    optimizer: str = option(
        "adam",
        "adam; soap, a form of it that needs fewer updates; sgd; or adadelta or rmsprop, which "
        "have no learning rate",
        check=one_of("adam", "soap", "sgd", *OWN_STEP_SIZE),
        metavar="NAME",
    )
    learning_rate: float = option(
        0.0001,
        "the step size of adam, soap and sgd; the peak of warmup-plateau-decay and linear",
        old=["lrate"],
        check=NOT_NEGATIVE,
    )
    learning_schedule: str = option(
        "constant",
        "constant; warmup-plateau-decay, which rises linearly to --learning_rate, stays there and "
        "falls as 1 / sqrt(update); linear, which instead falls straight to 0 at --finish_after; "
        "or transformer, which has no plateau and peaks at 1 / sqrt(state_size * warmup_steps)",
        check=one_of("constant", "transformer", "warmup-plateau-decay", "linear"),
        metavar="NAME",
    )
    warmup_steps: int = option(
        8000, "updates over which a schedule's learning rate rises", check=NOT_NEGATIVE
    )
    plateau_steps: int = option(
        0, "updates for which a schedule stays at its peak", check=NOT_NEGATIVE
    )
    adam_beta1: float = option(0.9, "decay of Adam's mean gradient", check=FRACTION)
    adam_beta2: float = option(0.999, "decay of Adam's mean squared gradient", check=FRACTION)
    adam_epsilon: float = option(1e-8, "added to Adam's denominator", check=POSITIVE)
    weight_decay: float = option(
        0.0,
        "shrink every matrix by this times the learning rate in each update, as AdamW does",
        check=FRACTION,
    )
    clip_c: float = option(1.0, "largest norm of the gradient; 0 for any", check=NOT_NEGATIVE)
    exponential_smoothing: float = option(
        0.0,
        "validate and translate with a moving average of the weights, in which each update "
        "has about this share; 0 for none",
        check=FRACTION,
    )
    rnn_use_dropout: bool = option(
        False, "make 0.2 the default dropout on embeddings and hidden states", old=["use_dropout"]
    )
    max_epochs: int = option(5000, "stop after this many epochs", check=NOT_NEGATIVE)
    finish_after: int = option(
        10_000_000, "stop after this many updates; 0 for no limit", check=NOT_NEGATIVE
    )
    seed: int | None = option(
        None,
        "fixes the first weights, the shuffling and dropout (default: drawn, and logged)",
        check=Check(f"at least 0 and below {SEEDS}", lambda seed: 0 <= seed < SEEDS),
    )
    precision: str = option(
        "float32",
        "of the matrix products: float32; bfloat16; or float16, with loss scaling, for GPUs "
        "that lack bfloat16. Weights and checkpoints stay float32",
        check=one_of("float32", "bfloat16", "float16"),
        metavar="TYPE",
    )
    xla: str = option(
        "auto",
        "what XLA compiles: none; blocks (the loss and the optimiser); the whole step; or auto: "
        "step on a GPU, blocks on a CPU, none for a tiny vocabulary",
        check=one_of("auto", "none", "blocks", "step"),
        metavar="WHAT",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weight_decay and self.optimizer in OWN_STEP_SIZE:
            raise NematusError(
                f"--optimizer {self.optimizer} has no learning rate for --weight_decay"
            )
        if self.learning_schedule == "constant":
            return
        schedule = f"--learning_schedule {self.learning_schedule}"
        if self.optimizer in OWN_STEP_SIZE:
            raise NematusError(f"--optimizer {self.optimizer} has no learning rate for {schedule}")
        if self.learning_schedule == "linear":
            if not self.finish_after:
                raise NematusError(f"{schedule} needs --finish_after above 0")
        elif not self.warmup_steps and (
            self.learning_schedule == "transformer" or not self.plateau_steps
        ):
            raise NematusError(f"{schedule} needs --warmup_steps above 0")

    def idle_update_options(self) -> set[str]:
        """The options of an update that the other options leave without effect."""
        idle = {
            "constant": {"warmup_steps", "plateau_steps"},
            "transformer": {"learning_rate", "plateau_steps"},
        }.get(self.learning_schedule, set())
        if self.optimizer not in ("adam", "soap"):
            idle |= {"adam_beta1", "adam_beta2", "adam_epsilon"}
        if self.optimizer in OWN_STEP_SIZE:
            idle.add("learning_rate")
        if self.loss_function != MINIMUM_RISK:
            idle |= {each.name for each in fields(RiskOptions)}
        return idle


def check_update_files(options: UpdateOptions) -> None:
    """Refuse a run whose updates would need a file or a program that is not there."""
    prior = options.prior_model
    if prior and not (os.path.isfile(f"{prior}.index") or os.path.isfile(prior)):
        raise NematusError(f"no --prior_model {prior}: there is no {prior}.index")
    if options.loss_function == MINIMUM_RISK:
        for metric in parse_metrics(options.mrt_loss):
            metric.command()
