"""The settings that say what a lab study tests."""

from vocalsift.base.section import Section, about


class LabSettings(Section):
    group: str | None = about(None, "The column of the groups to compare; null takes group, arm or treatment")
    covariates: list[str] = about([], "Columns of numbers, such as cortisol, to correlate with the changes")
    primary: list[str] = about(
        ["arousal", "f0_mean"], "The measures that you chose beforehand; the rest are exploratory", min_length=1
    )
