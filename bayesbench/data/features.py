"""Which columns are features, and whether each is numbers or categories."""

from dataclasses import dataclass, field

import numpy as np

from bayesbench import limits
from bayesbench.data import leaks
from bayesbench.data.numbers import NotNumbers, are_dates, as_numbers
from bayesbench.data.problems import Problem, as_options, refuse
from bayesbench.data.raw import RawTable
from bayesbench.data.reading import Reading, Spellings
from bayesbench.data.roles import Roles
from bayesbench.data.schema import Schema
from bayesbench.data.table import Column, Table
from bayesbench.data.words import as_shown, distinct_texts, look_alikes, show_clashes, without_gaps
from bayesbench.errors import BayesbenchError, log
from bayesbench.text import show_some

_FREE_TEXT = "a different text in nearly every row"


@dataclass
class _Survey:
    """What is known of a table's columns so far."""

    wanted: set[str]
    """The columns named by --keep or --categorical, which are used whatever speaks against them."""
    overruled: set[str] = field(default_factory=set)
    """Those of them on which the option had an effect."""
    categories: dict[str, list[str]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def leave_out(self, name: str, reason: str) -> None:
        if name in self.wanted:
            self.overruled.add(name)
        else:
            self.left_out[name] = reason

    def ask(self, problem: Problem) -> None:
        """Stop, unless the user has already said that the column is to be used."""
        if problem.column in self.wanted:
            self.overruled.add(problem.column)
        else:
            self.problems.append(problem)


def read_features(raw: RawTable, y: np.ndarray, roles: Roles, reading: Reading) -> tuple[Schema, Table]:
    """Learns how to read the training table, and reads it. Text that turns out to be numbers is replaced in `raw`."""
    survey = _Survey(roles.keep | roles.categorical)
    names = _without_empty_columns(raw, roles.features, survey)
    if not raw.is_array:
        _find_named_ids(raw, names, y, survey, reading)
    kinds = dict(raw.frame.dtypes.items())
    for name in names:
        if name not in survey.left_out and (kinds[name].kind not in "biuf" or name in roles.categorical):
            _find_type(raw, name, name in roles.categorical, survey)
    if not raw.is_array:
        _find_numbered(raw, names, survey)
    names = [name for name in names if name not in survey.left_out]
    for name in names:
        if name in survey.categories:
            _settle_categories(raw, name, reading.labels, survey)
    refuse(raw, survey.problems)
    _report_left_out(raw, survey.left_out, names, reading)

    columns = [Column(name, tuple(survey.categories[name]) if name in survey.categories else None) for name in names]
    positions = raw.frame.columns.get_indexer(names).tolist()
    schema = Schema(tuple(columns), tuple(positions), len(raw.names), raw.has_header, raw.decimal)
    table = schema.convert(raw, names)
    _find_copies(raw, table, y, survey)
    refuse(raw, survey.problems or _idle_options(roles, survey))
    return schema, table


def _without_empty_columns(raw: RawTable, names: list[str], survey: _Survey) -> list[str]:
    first_row = raw.frame.iloc[:1].isna().iloc[0]
    lacking = set(first_row.index[first_row])
    empty = [name for name in names if name in lacking and not raw.frame[name].count()]
    survey.left_out |= dict.fromkeys(empty, "empty")
    return [name for name in names if name not in survey.left_out]


def _find_named_ids(raw: RawTable, names: list[str], y: np.ndarray, survey: _Survey, reading: Reading) -> None:
    splits_at_random = reading.group is None and reading.fold_column is None and reading.test is None
    for name in names:
        if name not in raw.index and not leaks.may_be_id_name(name):
            continue
        marks_groups = leaks.marks_groups(raw.frame[name], y)
        if marks_groups and splits_at_random:
            finding = "looks like an ID whose values repeat, and rows that share one nearly always share their class"
            remedy = (
                "Such rows must stay in one fold: use {group}. "
                "If the rows are independent, use {drop}, or {keep} for a true feature."
            )
            survey.ask(Problem(name, finding, remedy))
        if name in raw.index:
            survey.leave_out(name, "the index")
        elif marks_groups or leaks.is_id_name(name):
            survey.leave_out(name, "an ID")


def _find_type(raw: RawTable, name: str, is_categorical: bool, survey: _Survey) -> None:
    """For a column that is not stored as numbers, or that --categorical names."""
    if name not in raw.declared:
        numbers = as_numbers(raw.frame[name], raw.decimal)
        why = numbers.why if isinstance(numbers, NotNumbers) else None
        if is_categorical:
            if why != "words":
                survey.overruled.add(name)
        elif not isinstance(numbers, NotNumbers):
            raw.frame[name] = numbers
            if np.isnan(numbers).all():
                survey.left_out[name] = "empty"
            return
        elif why == "comma":
            survey.problems.append(numbers.problem(name))
            return
        elif why == "stray word":
            survey.ask(numbers.problem(name, "If these are categories, use {categorical}; to leave them out, {drop}."))
            if name not in survey.wanted:
                return

    texts = [as_shown(text) for text in distinct_texts(raw.frame[name])[1]]
    categories = sorted(set(texts if name in raw.declared else without_gaps(texts)))
    survey.categories[name] = categories
    rows = raw.frame[name].count()
    if not categories:
        survey.left_out[name] = "empty"
    elif are_dates(categories):
        survey.leave_out(name, "dates or times")
    elif rows >= 10 and len(categories) > 0.9 * rows:
        survey.leave_out(name, _FREE_TEXT)


def _find_numbered(raw: RawTable, names: list[str], survey: _Survey) -> None:
    kinds = dict(raw.frame.dtypes.items())
    settled = survey.left_out.keys() | survey.categories.keys()
    numeric = [name for name in names if kinds[name].kind in "iuf" and name not in settled]
    for name, verdict in leaks.find_numbered(raw, numeric).items():
        if verdict == "doubtful":
            finding = "holds whole numbers that hardly ever repeat, and may be an ID"
            remedy = "An ID can give the class away. Use {drop} if it is one, or {keep} for a measurement."
            survey.ask(Problem(name, finding, remedy))
        else:
            survey.leave_out(name, verdict)


def _settle_categories(raw: RawTable, name: str, choice: Spellings | None, survey: _Survey) -> None:
    categories = survey.categories[name]
    if len(categories) > limits.LIMITS["categories"]:
        finding = f"has {len(categories):,} categories"
        remedy = f"The limit is {limits.LIMITS['categories']:,}. Group the rare ones, or use {{drop}}."
        survey.problems.append(Problem(name, finding, remedy))
    elif raw.is_file and name not in raw.declared:
        sets = look_alikes(categories)
        clashes = show_clashes(sets)
        if choice == "merge":
            survey.categories[name] = sorted(each[-1] for each in sets)
            if clashes:
                log.warning(f"In {name!r}, merged each set of values into one category: {clashes}.")
        elif choice is None and clashes:
            remedy = "Use --labels merge if each set is one category, or --labels exact if not."
            survey.problems.append(Problem(name, f"has values that look alike: {clashes}", remedy))


def _report_left_out(raw: RawTable, left_out: dict[str, str], used: list[str], reading: Reading) -> None:
    named = show_some(f"{name} ({left_out[name]})" for name in raw.names if name in left_out)
    hint = " --keep COLUMN uses one as a feature." if set(left_out.values()) - {"empty"} else ""
    if not used:
        if _FREE_TEXT in left_out.values():
            hint = " Turn free text into numbers first, as scikit-learn's TfidfVectorizer does."
        reasons = f" Left out: {named}." if left_out else ""
        raise BayesbenchError(f"{raw.name} has no feature column left.{reasons}{hint}")
    if left_out:
        log.warning(f"Left out of {raw.name}: {named}.{hint}")
    for name, reason in left_out.items():
        if reason == "an ID" and reading.group is None and leaks.repeats(raw.frame[name]):
            log.warning(
                f"{name} repeats. If rows that share it are alike, the scores will flatter: use "
                f"{as_options('group', [name])}. If it is a category, use {as_options('categorical', [name])}."
            )


def _find_copies(raw: RawTable, table: Table, y: np.ndarray, survey: _Survey) -> None:
    for position, value_by_class in leaks.constant_in_classes(table.values, y).items():
        if value_by_class.is_unique and not raw.is_array:
            finding = "is a copy of the class: it has one value for each class"
            remedy = "Leave it out with {drop}. If it is truly known before the class is, use {keep}."
            survey.ask(Problem(table.columns[position].name, finding, remedy))


def _idle_options(roles: Roles, survey: _Survey) -> list[Problem]:
    problems = []
    for name in sorted(survey.wanted):
        option = "--categorical" if name in roles.categorical else "--keep"
        if name in survey.left_out:
            problems.append(Problem(name, f"is empty, so {option} has no effect on it", "Leave that option out."))
        elif name in survey.overruled:
            continue
        elif name in survey.categories:
            finding = f"is categories anyway, so {option} has no effect on it"
            problems.append(Problem(name, finding, "Leave that option out."))
        else:
            remedy = "Leave that option out. To treat the numbers as categories, use {categorical}."
            problems.append(Problem(name, "is a feature anyway, so --keep has no effect on it", remedy))
    return problems
