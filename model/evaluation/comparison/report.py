"""A study as tables, and as a page with its plot."""

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from model.evaluation.charts import BLUE, Chart, draw
from model.evaluation.comparison.hierarchical import Odds
from model.evaluation.comparison.ranking import Ranking
from model.evaluation.comparison.study import Duel, Study
from model.evaluation.pages import render
from model.evaluation.presentation import Table

SIGNIFICANT = 0.95
LONGEST_LABEL = 40


def ranking_table(study: Study) -> Table:
    rows = [
        [one.approach, *map("{:.1%}".format, (one.best, one.low, one.high)), f"{one.rank:.2f}"]
        for one in study.ranking.standings
    ]
    logs = len(study.ranked_logs)
    return Table(
        f"Plackett-Luce ranking over {logs} log{'s' * (logs > 1)}",
        ["Approach", "Best", "5%", "95%", "Expected rank"],
        rows,
        "The probability of being the best on a new log, with its credible interval."
        + _convergence(study.ranking.effective_draws),
        stressed={(0, 1)},
    )


def duel_table(duel: Duel, rope: float) -> Table:
    verdict = duel.verdict
    names = [*duel.differences, "Overall"]
    differences = [*(f"{mean:+.3f}" for mean in duel.differences.values()), ""]
    odds: list[Odds] = [*verdict.by_log, verdict.overall]
    method = (
        "Overall: the probability that this is the likeliest outcome on a new log."
        if len(verdict.by_log) > 1
        else "With one log this is the correlated t-test, and says nothing of other logs."
    )
    return Table(
        f"{duel.first} against {duel.second}",
        ["Log", "Difference", "Better", "Equivalent", "Worse"],
        [
            [name, difference, *map("{:.1%}".format, own)]
            for name, difference, own in zip(names, differences, odds, strict=True)
        ],
        f"Equivalent means within ±{rope:g}; above {SIGNIFICANT:.0%} counts as significant. "
        + method
        + _convergence(verdict.effective_draws),
        stressed={
            (row, 2 + side)
            for row, own in enumerate(odds)
            for side, chance in enumerate(own)
            if chance > SIGNIFICANT
        },
    )


def _convergence(draws: int | None) -> str:
    return f" The sampler converged, with {draws:,} effective draws." if draws else ""


def comparison_report(study: Study) -> bytes:
    return render(
        "comparison.html",
        title="Comparison",
        gaps=study.gaps,
        ranking=ranking_table(study),
        chart=_ranking_chart(study.ranking),
        duels=[duel_table(duel, study.rope) for duel in study.duels],
    )


def _ranking_chart(ranking: Ranking) -> Chart:
    standings = ranking.standings[::-1]
    places = range(len(standings))

    def paint(axes: Axes) -> None:
        lows, highs = [one.low for one in standings], [one.high for one in standings]
        axes.hlines(places, lows, highs, color=BLUE, linewidth=5, alpha=0.35)
        axes.plot([one.best for one in standings], places, "o", color=BLUE)
        axes.set_yticks(places, [_label(one.approach) for one in standings])
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set(xlim=(0, None), ylim=(-0.6, len(standings) - 0.4))

    image = draw(paint, (7.5, 0.7 + 0.3 * len(standings)))
    caption = "Approaches whose intervals do not overlap differ significantly."
    return Chart("Probability of being the best, from 5% to 95%", caption, image)


def _label(name: str) -> str:
    """SVG is XML, which cannot hold control characters."""
    name = "".join(char if char.isprintable() else " " for char in name)
    return name if len(name) <= LONGEST_LABEL else name[: LONGEST_LABEL - 1] + "…"
