"""A method: preprocessing steps and a classifier, swept as one grid.

A config sets a step's parameter as STEP__NAME. Configs group by their steps' setting, then by fit; the rest of a
config is served by a batch, or is the `threshold`, which only the decision reads.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bayesbench.errors import BayesbenchError, log
from bayesbench.experiment.grid import Axes, config_key
from bayesbench.plugins import registry
from bayesbench.plugins.installed import installed
from bayesbench.plugins.registry import Plugin
from bayesbench.plugins.specs import Classifier, Preprocessor
from bayesbench.text.values import Config, parse_number

THRESHOLD = "threshold"
_WITH_VALUE = re.compile(r"([\w-]+):(\d+\.?\d*|\.\d+)")


@dataclass(frozen=True)
class Step:
    name: str
    """What stands before `__` in its parameters."""
    text: str
    """As --preprocess would take it."""
    plugin: Plugin[Preprocessor]
    fixed: Config

    def params(self, config: Config) -> Config:
        """Its own part of a config, without the prefix."""
        prefix = f"{self.name}__"
        return self.fixed | {name.removeprefix(prefix): v for name, v in config.items() if name.startswith(prefix)}


def load_steps(given: Sequence[object]) -> tuple[Step, ...]:
    steps: list[Step] = []
    for item in given:
        written = _WITH_VALUE.fullmatch(item) if isinstance(item, str) else None
        source = written[1] if written else item
        if isinstance(source, str) and source.lower() in installed()["preprocessor"]:
            source = source.lower()
        plugin = registry.load("preprocessor", source)
        text, fixed = source if isinstance(source, str) else plugin.name, Config()
        if written:
            if plugin.spec.shorthand is None:
                raise BayesbenchError(f"The step {plugin.name} takes no value, so {item} means nothing.")
            text, fixed = f"{text}:{written[2]}", {plugin.spec.shorthand: parse_number(written[2])}
        earlier = sum(step.plugin.name == plugin.name for step in steps)
        steps.append(Step(f"{plugin.name}-{earlier + 1}" if earlier else plugin.name, text, plugin, fixed))
    return tuple(steps)


@dataclass(frozen=True, eq=False)
class Method:
    classifier: Plugin[Classifier]
    steps: tuple[Step, ...] = ()

    @property
    def name(self) -> str:
        return self.classifier.name

    @property
    def preprocess(self) -> str:
        return ",".join(step.text for step in self.steps)

    @property
    def plugins(self) -> list[Plugin[Classifier | Preprocessor]]:
        return [self.classifier, *(step.plugin for step in self.steps)]

    @cached_property
    def keeps_table(self) -> bool:
        """Whether categories and gaps reach the classifier. A step that mixes columns needs them as numbers."""
        return self.classifier.spec.takes_table and all(step.plugin.spec.rescales for step in self.steps)

    @property
    def has_batch_path(self) -> bool:
        return self.classifier.spec.batch_params is not None

    def may_offer(self, method: str, given: Axes) -> bool:
        """Whether the classifier has that method, at the first or the last of the given values."""
        configs = ({name: values[end] for name, values in given.items()} for end in (0, -1))
        return any(self.classifier.spec.offers(method, self.classifier_params(config)) for config in configs)

    def gives_probabilities(self, given: Axes) -> bool:
        return self.has_batch_path or self.may_offer("predict_proba", given)

    def can_decide_by_cost(self, configs: Sequence[Config]) -> bool:
        """Whether any of these configs gives probabilities. If none does, it says so."""
        spec = self.classifier.spec
        if self.has_batch_path or any(spec.offers("predict_proba", self.classifier_params(each)) for each in configs):
            return True
        log.warning(f"{self.name} gives no probabilities, so --cost can't change its predictions.")
        return False

    def step_of(self, parameter: str) -> Step | None:
        prefix, separator, _ = parameter.partition("__")
        return next((step for step in self.steps if separator and step.name == prefix), None)

    def is_threshold(self, parameter: str) -> bool:
        """A classifier's own parameter of that name stays its own."""
        return parameter == THRESHOLD and THRESHOLD not in self.classifier.spec.arguments

    def setting(self, config: Config) -> Config:
        """The part of a config that belongs to the steps."""
        return {name: value for name, value in config.items() if self.step_of(name)} if self.steps else {}

    def classifier_params(self, config: Config) -> Config:
        if not self.steps and THRESHOLD not in config:
            return config
        return {name: value for name, value in config.items() if not (self.step_of(name) or self.is_threshold(name))}

    def threshold(self, config: Config) -> float | None:
        value = config.get(THRESHOLD)
        return float(value) if isinstance(value, int | float) and self.is_threshold(THRESHOLD) else None

    @cached_property
    def _needs_no_refit(self) -> set[str]:
        return {*(self.classifier.spec.batch_params or ()), *filter(self.is_threshold, [THRESHOLD])}

    def fit_params(self, config: Config) -> Config:
        """The part of a config that a fit depends on, the steps' setting included."""
        return {name: value for name, value in config.items() if name not in self._needs_no_refit}

    def shared_fits(self, configs: Sequence[Config]) -> list[list[int]]:
        """The indices of the configs that one fit can serve. Groups with the same setting follow each other."""
        by_setting: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index in self._in_batch_order(configs):
            refit = self.fit_params(configs[index])
            setting_key, fit_key = (config_key(each) if each else "" for each in (self.setting(configs[index]), refit))
            by_setting[setting_key][fit_key].append(index)
        return [group for by_fit in by_setting.values() for group in by_fit.values()]

    def _in_batch_order(self, configs: Sequence[Config]) -> list[int]:
        """Configs that agree in the first of `batch_params` come together, so that a batch can share their work."""
        name = next(iter(self.classifier.spec.batch_params or ()), "")
        by_value: dict[str, list[int]] = defaultdict(list)
        for index, config in enumerate(configs):
            by_value[repr(config.get(name))].append(index)
        return [index for indices in by_value.values() for index in indices]
