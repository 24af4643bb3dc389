"""The command line. Each command imports what it needs when it runs, so that start-up stays quick."""

import gc
import logging
import os
import signal
import sys
from contextlib import suppress
from types import FrameType

import click

from bayesbench import __version__
from bayesbench.cli import compare, delete, explore, leaderboard, list_, merge, plugin, predict, report, run, sql
from bayesbench.cli.output import Notices, say
from bayesbench.errors import BayesbenchError, describe, log, unknown

INTERRUPTED = 130


class _Terminated(KeyboardInterrupt):
    """SIGTERM and SIGHUP stop a command as Ctrl-C does, with the shell's usual exit status."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number


def _terminate(number: int, _: FrameType | None) -> None:
    raise _Terminated(number)


def _remember_debug(context: click.Context, _: click.Parameter, value: bool) -> None:
    context.meta["debug"] = value or context.meta.get("debug")


def _add_debug_option(command: click.Command) -> None:
    command.params.append(
        click.Option(["--debug"], is_flag=True, expose_value=False, callback=_remember_debug, help="Show tracebacks.")
    )
    for each in getattr(command, "commands", {}).values():
        _add_debug_option(each)


class _Commands(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.commands and not args[0].startswith("-") and not ctx.resilient_parsing:
            raise unknown("command", args[0], self.commands)
        return super().resolve_command(ctx, args)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        handler, level, propagates = Notices(), log.level, log.propagate
        ctx.meta["notices"] = handler
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        log.propagate = False  # A plugin that sets up logging must not print each notice again.
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except KeyboardInterrupt as stop:
            resume = " Finished trials are stored; the same command goes on from there."
            with suppress(OSError):  # After SIGHUP, the terminal is gone.
                say(f"Interrupted.{resume}" if ctx.invoked_subcommand == "run" else "Interrupted.")
            ctx.exit(stop.status if isinstance(stop, _Terminated) else INTERRUPTED)
        except BrokenPipeError:  # The reader, such as `head`, has seen enough.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            ctx.exit(0)
        except Exception as error:
            if ctx.meta.get("debug"):
                import traceback

                traceback.print_exc()
            is_foreseen = isinstance(error, BayesbenchError | OSError | MemoryError)
            say(f"Error: {describe(error)}" if is_foreseen else f"Error: {describe(error)} (--debug shows where.)")
            ctx.exit(2)
        finally:
            handler.flush()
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
    report.report,
    compare.compare,
    leaderboard.leaderboard,
    sql.sql,
    list_.list_,
    predict.predict,
    explore.explore,
    delete.delete,
    merge.merge,
    plugin.plugin,
):
    cli.add_command(_command)
_add_debug_option(cli)


def main() -> None:
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(
            number
        ) == signal.SIG_DFL:  # Unless under nohup.
            signal.signal(number, _terminate)
    try:
        cli(prog_name="bayesbench")
    except SystemExit as stop:
        if isinstance(stop.code, int) and stop.code > 128:  # Don't wait for a thread that is deep in a fit.
            with suppress(OSError):
                sys.stderr.flush()
            os._exit(stop.code)
        gc.freeze()  # Spares the last collection, which takes a tenth of a second.
        raise
