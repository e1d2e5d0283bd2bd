"""Under --using, the saved correction says how to read the rows, unless a setting overrules it."""

from collections.abc import Mapping

from msgspec import structs

from auditor.core.column_options import ColumnOptions
from auditor.core.errors import InputError
from auditor.core.group_spec import GroupSpec
from auditor.core.options import parse_options, supplied
from auditor.core.settings import Settings
from auditor.correctors.fitted import FittedCorrection
from auditor.correctors.options import CorrectOptions
from auditor.correctors.specs import check_width, matched_specs, never_banded, parsed, with_rule_of
from auditor.correctors.storage import load_correction
from auditor.io.header import matching


def reading_settings(saved: FittedCorrection, settings: Settings) -> Settings:
    """An audit's settings with the correction's columns, to read the rows by."""
    group_from = settings.group_from or (() if settings.groups else saved.group_from)
    given = parsed(settings.groups) or _columns_of_groups(saved, group_from)
    if saved.blind:
        fitted = _matched_by_name(given, parsed(saved.columns.groups))
    else:
        fitted = matched_specs(saved, [*given, *_named_by(group_from)]) if given else []
    rules = {spec.column: never_banded(spec) for spec in fitted}
    return structs.replace(
        settings,
        prediction=settings.prediction or saved.columns.prediction,
        groups=tuple(str(rules.get(spec.column, spec)) for spec in given),
        group_from=group_from,
        feature=_features(saved, settings),
        missing=settings.missing or saved.missing,
        id=saved.columns.id if settings.id is None else settings.id,
    )


def resolve_options(given: Mapping[str, object]) -> tuple[CorrectOptions, FittedCorrection | None]:
    """The settings of `audit correct`, and any saved correction, whose own apply unless given."""
    options = parse_options(CorrectOptions, given)
    if not options.using:
        return options, None
    saved = load_correction(options.using)
    if (options.blind or options.feature) and not saved.blind:
        raise InputError(
            f"{options.using} holds a correction that uses each person's group, and no features. "
            "Leave out --blind and --feature, or fit a group-blind one."
        )
    own = {"alpha": saved.alpha, "ties": saved.ties, "seed": saved.seed}
    own_columns = {"prediction": saved.columns.prediction, "id": saved.columns.id}
    stated = supplied(given)
    group_from = options.group_from or (() if options.groups else saved.group_from)
    if saved.blind:
        # It reads no group, even where one is named, and draws nothing.
        stated |= {"groups": (), "group_from": (), "id": "", "feature": _features(saved, options)}
    elif options.groups and not group_from:
        check_width(saved, options.groups)
        stated["groups"] = tuple(map(str, matched_specs(saved, parsed(options.groups))))
    else:
        groups = options.groups or tuple(map(str, _columns_of_groups(saved, group_from)))
        stated |= {"groups": groups, "group_from": group_from}
    if not options.missing:
        stated["missing"] = _missing_to_apply(saved)
    options = parse_options(CorrectOptions, own | own_columns | stated)
    return options, saved.tuned(options)


def _missing_to_apply(saved: FittedCorrection) -> tuple[str, ...]:
    """The fit's codes for unknown, but for those of groups that a blind correction never reads."""
    unread = [spec.column for spec in parsed(saved.columns.groups)] if saved.blind else []
    return tuple(text for text in saved.missing if not matching(text.partition("=")[0], unread))


def _named_by(group_from: tuple[str, ...]) -> list[GroupSpec]:
    return [GroupSpec(text.partition("=")[0].strip()) for text in group_from]


def _columns_of_groups(saved: FittedCorrection, group_from: tuple[str, ...]) -> list[GroupSpec]:
    """The saved attributes, but for those that --group-from builds from several columns."""
    built = [spec.column for spec in _named_by(group_from)]
    return [spec for spec in parsed(saved.columns.groups) if not matching(spec.column, built)]


def _matched_by_name(given: list[GroupSpec], saved: list[GroupSpec]) -> list[GroupSpec]:
    columns = [spec.column for spec in saved]
    return [
        with_rule_of(saved[found[0]], spec)
        for spec in given
        if (found := matching(spec.column, columns))
    ]


def _features(saved: FittedCorrection, options: ColumnOptions) -> tuple[str, ...]:
    """The correction's own, read as they were for its fit, and then any others."""
    columns = [spec.column for spec in saved.features]
    others = (
        text for text in options.feature if not matching(GroupSpec.parse(text).column, columns)
    )
    return (*map(str, saved.features), *others)
