"""What `predict` and `explore` share: one classifier, with one value of each parameter, on one data set."""

from bayesbench.errors import BayesbenchError
from bayesbench.experiment.method import Method
from bayesbench.experiment.plan import load_methods
from bayesbench.experiment.settings import Study
from bayesbench.experiment.sweep_grid import aim_params
from bayesbench.text.values import Config


def one_method(study: Study) -> Method:
    methods = load_methods(study.methods)
    if len(methods) > 1 or len(study.sources) > 1:
        raise BayesbenchError("Give one --plugin and one --dataset.")
    return methods[0]


def given_config(study: Study, method: Method) -> Config:
    [axes] = aim_params(study.methods.params, [method])
    if several := [name for name, values in axes.items() if len(values) > 1]:
        raise BayesbenchError(f"Give {several[0]} one value here. `bayesbench run` finds the best of several.")
    return {name: values[0] for name, values in axes.items()}
