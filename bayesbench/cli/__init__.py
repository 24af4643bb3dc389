"""The command line. Each command imports what it needs when it runs, so that start-up stays quick."""

import gc
import logging
import os
import sys
from typing import Any

import click

from bayesbench import __version__
from bayesbench.cli import classify, conclude, inspect, plugin, run, tidy
from bayesbench.cli.output import Notices, say
from bayesbench.errors import BayesbenchError, describe, log, unknown

INTERRUPTED = 130


def _remember_debug(context: click.Context, _: click.Parameter, value: bool) -> None:
    context.meta["debug"] = value or context.meta.get("debug")


def _add_debug_option(command: click.Command) -> None:
    command.params.append(
        click.Option(["--debug"], is_flag=True, expose_value=False, callback=_remember_debug, help="Show tracebacks.")
    )
    for each in getattr(command, "commands", {}).values():
        _add_debug_option(each)


class _Commands(click.Group):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in self.commands and not args[0].startswith("-") and not ctx.resilient_parsing:
            raise unknown("command", args[0], self.commands)
        return super().resolve_command(ctx, args)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        handler, level, propagates = Notices(), log.level, log.propagate
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        log.propagate = False  # A plugin that sets up logging must not print each notice again.
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except KeyboardInterrupt:
            resume = " Finished trials are stored; the same command goes on from there."
            say("Interrupted." + resume * (ctx.invoked_subcommand == "run"))
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:  # The reader, such as `head`, has seen enough.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            ctx.exit(0)
        except Exception as error:
            if ctx.meta.get("debug"):
                import traceback

                traceback.print_exc()
            is_foreseen = isinstance(error, BayesbenchError | OSError | MemoryError)
            say(f"Error: {describe(error)}" + " (--debug shows where.)" * (not is_foreseen))
            ctx.exit(2)
        finally:
            log.removeHandler(handler)
            log.setLevel(level)
            log.propagate = propagates


@click.group(
    "bayesbench", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, message="bayesbench %(version)s")
def cli() -> None:
    """Benchmark Bayesian classifiers. Start with: bayesbench run --plugin mqdf2"""


for _command in (
    run.run,
    conclude.report,
    conclude.compare,
    inspect.sql,
    inspect.list_,
    classify.predict,
    classify.explore,
    tidy.delete,
    tidy.merge,
    plugin.plugin,
):
    cli.add_command(_command)
_add_debug_option(cli)


def main() -> None:
    # Imports make many objects and no garbage: collecting rarely saves a fifth of their time.
    gc.set_threshold(1_000_000, 20, 100)
    try:
        cli(prog_name="bayesbench")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:  # Don't wait for a thread that is deep in a fit.
            sys.stderr.flush()
            os._exit(INTERRUPTED)
        gc.freeze()
        raise
