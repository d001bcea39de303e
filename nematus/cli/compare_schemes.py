"""Compare Chinese input schemes: prepare, train, translate and score each under one recipe.

It goes on where it stopped, and writes DIR/results.json and DIR/report.html.
"""

from collections.abc import Sequence

from nematus.cli.arguments import positive_integer, whole_number
from nematus.cli.corpus_arguments import corpus_parser, corpus_sets, parse_with_training
from nematus.text.chinese.schemes import SCHEMES


def main(argv: Sequence[str] | None = None) -> None:
    parser = corpus_parser(__doc__, held_out_required=True)
    add = parser.add_argument
    add(
        "--schemes",
        nargs="+",
        required=True,
        metavar="NAME",
        help=f"the baseline first; any of {', '.join(SCHEMES)}, or your own as for prepare.py",
    )
    add(
        "--seeds",
        nargs="+",
        type=whole_number,
        default=[1],
        metavar="SEED",
        help="train each scheme with each of these, as in --seeds 1 2 3; other seeds that DIR "
        "already has for a scheme count too (default: 1)",
    )
    add(
        "--updates",
        "--finish_after",
        type=positive_integer,
        metavar="N",
        help="each run's budget of updates (default: the recipe's, by the corpus's size)",
    )
    add(
        "--beam_size",
        type=positive_integer,
        default=12,
        metavar="N",
        help="width of the beam for the scored translations (default: %(default)s)",
    )
    add(
        "--prepare_only",
        action="store_true",
        help="stop before training, as when the runs are made on another machine",
    )
    arguments, training = parse_with_training(parser, argv)
    sets = corpus_sets(parser, arguments)

    from nematus.metrics.tables import render
    from nematus.study import tables
    from nematus.study.comparison import compare_schemes
    from nematus.study.folder import Design, Study
    from nematus.study.runs import check_design, prepare_schemes

    study = Study(arguments.out, Design(arguments.updates, arguments.beam_size, training))
    entries = study.entries(arguments.schemes)
    check_design(study)
    study.open(sets, arguments.encoding, arguments.columns)
    if arguments.prepare_only:
        prepare_schemes(study, entries, arguments.seeds)
        return
    outcomes = compare_schemes(study, entries, arguments.seeds)
    shown = tables.summary(outcomes), tables.slices(outcomes)
    print("\n\n".join(render(table, "table") for table in shown))
