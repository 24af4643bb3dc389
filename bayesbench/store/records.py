"""What the store knows about a split and a sweep, apart from their trials."""

from msgspec import Struct

from bayesbench.text import show_value
from bayesbench.text.values import Value


class SplitDetails(Struct, frozen=True, kw_only=True):
    identity: str
    data: str
    """The identity of the rows, whatever the folds."""
    rows: int
    features: int
    classes: int
    label_type: str
    """The name of the labels' Python type, in which a plugin's metric gets them."""
    is_pooled: bool
    """Whether some fold lacks a class, so that metrics of the classes need each repeat's pooled rows."""
    likeness: float | None
    """How alike the rows of a group are, from 0 to 1."""


class SweepDetails(Struct, frozen=True, kw_only=True):
    identity: str
    """Equal for sweeps that should predict the same."""
    lineage: str
    """Shared by the sweeps that newer plugin code puts out of date."""
    dataset: str
    origin: str
    """The file or name that the rows came from, with the options that chose the columns. It outlasts an edit."""
    file_key: str | None
    classifier: str
    plugin_key: str | None
    """Equal for the same plugin, whatever its code."""
    model_key: str
    """Equal for the same code on the same rows, whatever the folds and steps."""
    code: dict[str, str]
    """A digest or version for each piece of the plugins' code."""
    cv: str
    folds: int
    repeats: int
    seed: int
    preprocess: str
    imputed: bool
    train_size: float | None
    train_rows: int
    test_share: float
    nested: bool
    nested_axes: dict[str, list[Value]] | None
    """The grid from which the inner folds chose."""
    nested_digest: int | None
    grid_size: int
    limits: dict[str, list[float | None]]
    metric: str
    """The one that picked the winner when it was last run."""
    metric_source: str
    positive: str | None
    cost: list[list[float]] | None
    decides_by_cost: bool
    bayes_accuracy: float | None
    arguments: list[str]
    """The options of `bayesbench run` that give it, apart from its grid, metric, size and nesting."""


class Sweep(SweepDetails, frozen=True, kw_only=True):
    sweep_id: int
    split_id: int
    split: SplitDetails
    revision: int
    """Counts the sweeps of this identity that came before, and that the plugin no longer reproduces."""
    used_at: float
    is_stale: bool
    data_edited: bool
    current: bool
    configs: int
    complete: bool

    @property
    def parts(self) -> int:
        return self.folds * self.repeats

    @property
    def overlap(self) -> float:
        """Test rows over training rows, by which Nadeau and Bengio widen the variance of a mean over folds."""
        return self.test_share / (1 - self.test_share) if self.parts > 1 else 0.0

    @property
    def model(self) -> str:
        extras = [self.preprocess] if self.preprocess else []
        if self.decides_by_cost:
            extras.append("by cost")
        return f"{self.classifier} ({', '.join(extras)})" if extras else self.classifier

    @property
    def marks(self) -> str:
        """What sets it apart from a plain, whole and current sweep."""
        marks = {
            "nested": self.nested,
            f"train size {show_value(self.train_size)}": self.train_size is not None,
            "incomplete": not self.complete,
            "older data" if self.data_edited else "older code": not self.current,
        }
        return ", ".join(mark for mark, applies in marks.items() if applies)

    @property
    def marked_model(self) -> str:
        return f"{self.model} [{self.marks}]" if self.marks else self.model

    @property
    def title(self) -> str:
        return f"{self.model} on {self.dataset}" + (f" [{self.marks}]" if self.marks else "")

    @property
    def split_text(self) -> str:
        repeats = f", {self.repeats} repeats" if self.repeats > 1 else ""
        if self.cv == "loo":
            return "leave-one-out" if self.folds == 1 else f"leaving out each of {self.folds} groups"
        if self.cv == "test":
            return "a fixed test set"
        if self.cv == "given" and self.folds == 1:
            return f"{self.repeats} given splits" if self.repeats > 1 else "a given split"
        if self.cv == "given":
            return f"{self.folds} given folds{repeats}"
        return f"{self.folds} {self.cv.replace('kfold', 'shuffled')} folds{repeats}, seed {self.seed}"
