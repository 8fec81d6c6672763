"""The review section of ``report.html``, which the review page also shows as its summary."""

import re

from rolecast.annotations.reviewed_run import ReviewedRun
from rolecast.annotations.summary import ReviewSummary
from rolecast.rendering.templates import create_template_environment
from rolecast.report.summary import Section
from rolecast.runs.directory import RunDirectory
from rolecast.utils.files import write_text

_SECTION_PATTERN = re.compile("<!--review-->.*?<!--/review-->", re.DOTALL)


def render_review_summary(summary: ReviewSummary) -> str:
    """Return ``summary`` as an HTML fragment."""
    return create_template_environment("rolecast.report").get_template("review.html").render(summary._asdict()).strip()


def build_review_section(run: RunDirectory) -> Section:
    """Return the report section that summarizes the reviews of ``run``."""
    return Section("Review", render_review_summary(ReviewedRun(run).compute_summary()))


def update_review_section(run: RunDirectory, summary: ReviewSummary) -> None:
    """Replace the review section in the report of ``run`` with ``summary``. Other sections do not depend on reviews."""
    if run.report_path.exists():
        html = run.report_path.read_text(encoding="utf-8")
        html = _SECTION_PATTERN.sub(lambda _: render_review_summary(summary), html, count=1)
        with write_text(run.report_path) as file:
            file.write(html)
