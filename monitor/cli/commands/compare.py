from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from monitor.cli.terminal import note, printable


def command(
    files: Annotated[
        list[Path],
        Argument(metavar="CSV...", help="Scores with the columns approach,log,fold,similarity."),
    ],
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="Keep only this approach. May be repeated.")
    ] = None,
    against: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Also test the winner against this one. May be repeated."),
    ] = None,
    rope: Annotated[
        float, Option(metavar="X", help="Differences up to this size count as equivalent.")
    ] = 0.01,
    output: Annotated[
        Path, Option(metavar="FILE", help="The HTML report, with the ranking's plot.")
    ] = Path("comparison.html"),
) -> None:
    """Rank approaches by their scores, and test the best three against each other."""
    from model.evaluation.cache import write_whole
    from model.evaluation.comparison.report import comparison_report, duel_table, ranking_table
    from model.evaluation.comparison.score_files import read_scores
    from model.evaluation.comparison.study import study
    from monitor.cli.tables import print_table

    found = study(read_scores(files), only or [], against or [], rope)
    print_table(ranking_table(found))
    for duel in found.duels:
        print_table(duel_table(duel, rope))
    for gap in found.gaps:
        print(printable(gap))
    write_whole(output, comparison_report(found))
    note(f"Wrote {output}.")
