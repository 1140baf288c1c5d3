import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from glasswood.cli import options
from glasswood.cli.destinations import protect_inputs
from glasswood.errors import GlasswoodError

if TYPE_CHECKING:
    from glasswood.streams.run import StreamRun

TERMINAL_SECONDS = 0.25
FIRST_LOG_SECONDS = 1.0
LOG_SECONDS = 5.0


@options.reads_table
def stream(
    file: Annotated[Path, Argument(metavar="FILE", help="A CSV or Parquet file, or - for CSV on standard input.")],
    target: Annotated[str, Option(help="The column of classes to predict.")],
    leaves: Annotated[str, Option(help="adaptive_bayes, naive_bayes, majority or perceptron.")] = "adaptive_bayes",
    adaptive: Annotated[bool, Option("--adaptive", help="Replace subtrees after drift.")] = False,
    bagging: Annotated[int | None, Option(help="Learn this many trees, such as 10, and take their mean.")] = None,
    max_leaves: Annotated[int, Option(help="The most leaves in a tree.")] = 1000,
    kind: options.Kinds = None,
    exclude: options.Exclude = None,
    out: Annotated[Path, Option(help="The folder for the model, the report and the checkpoint.")] = Path("stream"),
    resume: Annotated[
        bool | None,
        Option("--resume/--restart", help="Go on from the checkpoint, or discard it. [default: go on if unfinished]"),
    ] = None,
    checkpoint_every: Annotated[float, Option(min=0, help="Seconds between checkpoints.")] = 30,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Learn a Hoeffding tree from a table of any length, testing on each row before learning from it."""
    from glasswood.data.files.chunks import Chunks
    from glasswood.learners.hoeffding.learner import MOST_TREES, HoeffdingClassifier, OnlineBaggingClassifier
    from glasswood.models.file import save
    from glasswood.output import together, write_atomically
    from glasswood.report.stream.text import stream_text
    from glasswood.streams.run import LEAST_DECIDING_ROWS, StreamRun

    if bagging is not None and not 2 <= bagging <= MOST_TREES:
        raise GlasswoodError(f"--bagging is {bagging}. Give a number of trees from 2 to {MOST_TREES:,}.")
    model, report, checkpoint = (out / name for name in ("model.gw", "report.html", "checkpoint.gwc"))
    protect_inputs([model, report, checkpoint], [file])
    options.require_writable_folder(out)
    settings: dict[str, Any] = {"leaves": leaves, "adaptive": adaptive, "max_leaves": max_leaves}
    learner = OnlineBaggingClassifier(bagging, **settings) if bagging else HoeffdingClassifier(**settings)
    read_as, kinds = options.kinds(kind)
    chunks = Chunks(file, kinds=read_as, least_first=LEAST_DECIDING_ROWS, **reading)
    run = StreamRun(
        chunks,
        target,
        learner,
        checkpoint,
        kinds=kinds,
        exclude=lambda known: options.names(exclude or [], known),
        resume=resume,
    )
    if run.n_resumed:
        options.tell(f"Going on from {checkpoint}, which has learned {run.n_resumed:,} rows.")
    with _Watch() as watch:
        result = run.to_the_end(watch.goes_on, checkpoint_every)

    from glasswood.report.stream.page import stream_page

    with together():
        save(result.model, model)
        write_atomically(report, stream_page(result).encode())
    if result.is_finished:  # Only now, so that a run killed while it writes is not learned again.
        run.save(is_finished=True)
    if as_json:
        options.print_json(result.to_dict())
    else:
        print(stream_text(result))
    options.tell(f"Wrote {model}, {report} and {checkpoint}")
    if not result.is_finished:
        options.tell(f"Stopped. To go on, give the same command{(' with --resume' if chunks.is_piped else '')}.")
        raise Exit(128 + signal.SIGINT)


class _Watch:
    """Shows a run's progress, and lets a first Ctrl-C end it between chunks. A second ends it at once."""

    def __enter__(self) -> _Watch:
        self.is_stopped = False
        self.shown = ""
        self.is_terminal = sys.stderr.isatty()
        self.due = time.monotonic() + (0 if self.is_terminal else FIRST_LOG_SECONDS)
        self.usual = signal.signal(signal.SIGINT, self._stop)
        return self

    def __exit__(self, *_: object) -> None:
        signal.signal(signal.SIGINT, self.usual)
        if self.is_terminal and self.shown:
            print(file=sys.stderr)

    def _stop(self, *_: object) -> None:
        self.is_stopped = True
        signal.signal(signal.SIGINT, self.usual)

    def goes_on(self, run: "StreamRun") -> bool:
        from glasswood.report.stream.text import status

        if time.monotonic() >= self.due:
            line = status(run)
            before = self.shown
            if self.is_terminal:
                print(f"\r{line:{len(before)}}", end="", file=sys.stderr, flush=True)
            elif line.split("  ")[0] != before.split("  ")[0]:
                print(line, file=sys.stderr, flush=True)
            pause = TERMINAL_SECONDS if self.is_terminal or not run.progress.account.n_rows else LOG_SECONDS
            self.shown = line
            self.due = time.monotonic() + pause
        return not self.is_stopped
