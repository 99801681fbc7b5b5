"""What Windows does otherwise. These run everywhere, and CI runs them under Wine too."""

import contextlib
import errno
import io
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest
from helpers import PYRAMID, ROOT, TINY, is_alive, stored_form, wait_until

from pyramid_agents import evaluate, load_result, save_result, train
from pyramid_agents._support import files
from pyramid_agents._support.printable import command_line
from pyramid_agents.cli import main
from pyramid_agents.cli.train.summary import report_how_to_resume
from pyramid_agents.evaluation.curves.sources import _from_run
from pyramid_agents.evaluation.saving import GrowingFile
from pyramid_agents.learning.runs.checkpoints import load_checkpoint
from pyramid_agents.learning.runs.folder import Run
from pyramid_agents.learning.sweep import progress_of

EVALUATE = ["evaluate", "--agents=café=greedy", "--deals=9"]
RUN_FILES = {"best.safetensors", "latest.safetensors", "curve.csv", "curve.png"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def hold(monkeypatch):
    """Opens a file as another program would. Where that is no obstacle, it is made one."""
    held = []

    def move(source, target, move=os.replace):
        if {file.name for file in held if not file.closed} & {str(source), str(target)}:
            raise PermissionError(errno.EACCES, "Access denied")
        move(source, target)

    if sys.platform != "win32":
        monkeypatch.setattr(os, "replace", move)
    monkeypatch.setattr(files, "_SECONDS_OF_PATIENCE", 0.1)
    with contextlib.ExitStack() as stack:

        def hold(path):
            held.append(stack.enter_context(Path(path).resolve().open("rb")))
            return held[-1]

        yield hold


def names_in(folder):
    return {path.name for path in Path(folder).glob("[!.]*.*")} - {"config.json"}


def contents(folder):
    saved = [load_checkpoint(Path(folder, f"{name}.safetensors")) for name in ("best", "latest")]
    weights = [{name: x.tolist() for name, x in each.tensors.items()} for each in saved]
    return weights, [line.split(",")[::2] for line in Path(folder, "curve.csv").read_text().split()]


def train_holding(name, hold, until=None):
    """Gives the open file, and any error."""
    held = []

    def on_progress(progress):
        if not held:
            held.append(hold(f"run/{name}"))
        if progress.steps == until:
            held[0].close()

    with pytest.warns(UserWarning, match=rf"cannot replace .*{name}"):
        try:
            train("value", out="run", on_progress=on_progress, **TINY | {"steps": 1024})
        except PermissionError as error:
            return held[0], error
    return held[0], None


@pytest.fixture
def unhindered(monkeypatch):
    """A run's contents. Every validation is as good as the last, and so replaces `best`."""
    monkeypatch.setattr("pyramid_agents.learning.trainer.win_rate", lambda *_: 0.5)
    monkeypatch.setattr("pyramid_agents.learning.trainer.curves_png", lambda _: b"")
    return contents(train("value", out="unhindered", **TINY | {"steps": 1024}))


@pytest.mark.parametrize("name", ["best.safetensors", "latest.safetensors"])
def test_a_checkpoint_that_stays_open_loses_no_work(name, hold, unhindered):
    file, error = train_holding(name, hold)
    assert "Close it, and use --resume" in str(error)
    assert load_checkpoint(Run("run").weights()).progress.steps == 1024
    file.close()
    train(out="run", resume=True, on_progress=lambda _: pytest.fail("it trained again"))
    assert contents("run") == unhindered and names_in("run") == RUN_FILES


@pytest.mark.parametrize("name", ["curve.csv", "curve.png"])
def test_a_curve_that_stays_open_ends_no_run(name, hold, unhindered):
    file, error = train_holding(name, hold)
    spare = name.replace(".", ".new.")
    assert error is None and names_in("run") == RUN_FILES | {spare}
    assert _from_run(Run("run")).steps[-1] == 1024
    file.close()
    Path("run", spare).replace(Path("run", name))
    assert contents("run") == unhindered


@pytest.mark.parametrize("name", ["latest.safetensors", "curve.csv"])
def test_a_runs_file_that_is_closed_in_time_leaves_no_trace(name, hold, unhindered):
    assert train_holding(name, hold, until=768)[1] is None
    assert contents("run") == unhindered and names_in("run") == RUN_FILES


def test_a_curve_that_cannot_be_written_ends_no_run(unhindered):
    with pytest.warns(UserWarning, match=r"cannot write .*curve\.png"):
        train("value", out="run", on_start=lambda run: (run / "curve.png").mkdir(), **TINY)
    assert progress_of(Path("run")).steps == 512


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_log_that_cannot_be_written_ends_no_run(monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access denied", "events")

    def on_progress(_):
        monkeypatch.setattr("tensorboard.summary.writer.record_writer.RecordWriter.write", refuse)

    with pytest.warns(UserWarning, match="Access denied: 'events'"):
        train("value", out="run", on_progress=on_progress, **TINY | {"steps": 1024})
    assert progress_of(Path("run")).steps == 1024


@pytest.mark.filterwarnings("error:cannot replace")
def test_looking_at_a_runs_progress_does_not_hinder_it():
    def look():
        while not is_over.wait(0.05):
            seen.add(progress_of(Path("run")).steps)

    seen, is_over = set(), threading.Event()
    threading.Thread(target=look).start()
    try:
        train("value", out="run", checkpoint_seconds=0, **TINY | {"steps": 2**14, "validations": 1})
    finally:
        is_over.set()
    assert len(seen) > 2 and names_in("run") == RUN_FILES


def test_a_file_that_is_open_for_a_moment_is_waited_for(hold, monkeypatch):
    Path("r.json").write_text("earlier")
    file = hold("r.json")
    monkeypatch.setattr(files, "_SECONDS_OF_PATIENCE", 60)
    threading.Timer(0.2, file.close).start()
    files.write_atomically("r.json", "later")
    assert [*Path().iterdir()] == [Path("r.json")] and Path("r.json").read_text() == "later"


def test_outputs_that_are_open_are_written_beside_them(cli, hold):
    for name in ("r.json", "r.csv", "r.new-1.csv"):
        Path(name).write_text("earlier")
        hold(name)
    status, _, err = cli(*EVALUATE, "--json=r.json", "--csv=r.csv")
    assert status == 2 and "saved as r.new-1.json" in err and "saved as r.new-2.csv" in err
    assert Path("r.json").read_text() == Path("r.csv").read_text() == "earlier"
    assert stored_form(load_result("r.new-1.json")) == stored_form(evaluate("café=greedy", deals=9))
    assert Path("r.new-2.csv").read_bytes().count(b"\n") == 10 and len(names_in(".")) == 5
    with pytest.raises(PermissionError, match=r"saved as r\.new-2\.json"):
        save_result(load_result("r.new-1.json"), "r.json")


def test_a_result_that_is_closed_in_time_leaves_no_trace(hold):
    def on_progress(name, done, total):
        held.pop().close() if held else held.append(hold("r.json"))

    held = []
    with pytest.warns(UserWarning, match=r"saved as r\.new-1\.json"):
        evaluate("greedy,guide", deals=9, out="r.json", on_progress=on_progress)
    assert [*Path().iterdir()] == [Path("r.json")] and list(load_result("r.json")) == [
        "greedy",
        "guide",
    ]


def test_a_spare_that_is_open_too_loses_no_work(hold):
    first, second, last = (evaluate("greedy", deals=deals) for deals in (1, 2, 3))
    with GrowingFile("r.json", lambda result: str(len(result.won("greedy")))) as file:
        file.write(first)
        held = hold("r.json")
        with pytest.raises(PermissionError, match=r"saved as r\.new-1\.json"):
            file.write(second)
        hold("r.new-1.json")
        with pytest.raises(PermissionError, match=r"r\.new-1\.json, .* as r\.new-2\.json"):
            file.write(last)
        assert Path("r.new-2.json").read_text() == "3"
        held.close()
        file.write(last)
    assert Path("r.json").read_text() == "3" and names_in(".") == {"r.json", "r.new-1.json"}


def test_the_hint_to_go_on_names_the_spare_that_has_the_work(cli, hold):
    Path("me.py").write_text("def f(seen): raise KeyboardInterrupt")
    Path("r.json").write_text("earlier")
    hold("r.json")
    _, _, err = cli("evaluate", "--agents=greedy,me.py:f", "--deals=9", "--json=r.json")
    assert "r.new-1.json" in err.partition("--load")[2]


def test_a_drive_that_is_not_there_is_refused_before_the_play(monkeypatch):
    monkeypatch.setattr(Path, "exists", lambda _: False)
    monkeypatch.setattr(Path, "is_dir", lambda _: False)
    with pytest.raises(ValueError, match="not a writable folder"):
        files.check_writable("r.json")


def test_a_pattern_gives_the_same_names_on_every_system():
    Path("subs/lr=1").mkdir(parents=True)
    Path("subs/lr=1/a.py").write_text("def f(seen): return seen['action_mask'].argmax()")
    assert list(evaluate(f"{Path('subs/lr=1/*.py')}:f", deals=2)) == ["subs/lr=1/a.py:f"]


def test_a_tilde_that_starts_no_users_name_is_part_of_the_name(cli):
    assert cli(*EVALUATE, "--json=~old.json")[0] == 0
    assert names_in(".") == {"~old.json"} and list(load_result("~old.json")) == ["café"]


def test_a_name_that_the_system_does_not_take_is_refused_before_the_play(cli):
    name = "what?.csv" if sys.platform == "win32" else f"new/{'x' * 300}.csv"
    status, out, err = cli(*EVALUATE, f"--csv={name}")
    assert (status, out) == (2, "") and f"cannot write {name}" in err and not [*Path().iterdir()]


def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*PYRAMID, "--help"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("form", ["json", "csv", "markdown", "html"])
def test_redirected_output_has_the_bytes_of_a_file(form, monkeypatch):
    assert main([*EVALUATE, "--json=r.json"]) == 0
    assert main(["evaluate", "--load=r.json", f"--{form}=file"]) == 0
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n"))
    assert main(["evaluate", "--load=r.json", f"--{form}=-"]) == 0
    assert sys.stdout.buffer.getvalue() == Path("file").read_bytes()


def test_a_result_that_a_shell_redirected_loads():
    with Path("out.json").open("wb") as out:
        subprocess.run([*PYRAMID, *EVALUATE, "--json=-"], stdout=out, check=True)
    Path("powershell.json").write_text(Path("out.json").read_text("utf-8"), "utf-16")
    assert list(load_result("out.json")) == list(load_result("powershell.json")) == ["café"]


def test_the_hint_to_go_on_names_the_file_as_it_was_typed(cli):
    """Under Wine, the checkout is on another drive than this folder."""
    Path("me.py").write_text("def f(seen): raise KeyboardInterrupt")
    out = Path("my results.json").absolute()
    with contextlib.chdir(ROOT):
        status, _, err = cli("evaluate", f"--agents=greedy,{out.parent}/me.py:f", f"--json={out}")
    assert status == 130 and f'--load "{out}"' in err


@pytest.mark.parametrize(
    "folder", ["runs/a", "my runs", "runs\\a", "my runs\\", "R&D (it's 5%)", "c$\\runs"]
)
def test_the_systems_shell_reads_the_hint_to_resume(folder, capsys):
    report_how_to_resume(folder, policy="net.py:Net")
    words = capsys.readouterr().err.strip().partition("--resume")[2]
    Path("echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    read = subprocess.check_output(f'"{sys.executable}" echo.py {words}', shell=True)
    assert json.loads(read) == ["--out", folder, "--policy", "net.py:Net"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no Unix shell")
@pytest.mark.parametrize("word", ["$HOME", "`pwd`", 'a"b'])
def test_a_unix_shell_expands_nothing_in_a_hint(word):
    assert subprocess.getoutput(f"printf %s {command_line(word)}") == word


def test_an_agent_that_uses_a_compiled_part_of_python_reaches_workers():
    Path("me.py").write_text(
        "import unicodedata\ndef f(seen): return seen['action_mask'].argmax(unicodedata.digit('0'))"
    )
    assert not evaluate("me.py:f", deals=4, jobs=2).errors


@pytest.mark.slow
def test_workers_end_when_their_parent_is_killed():
    Path("me.py").write_text(
        "import os, time\ndef f(seen): open(f'{os.getpid()}.busy', 'w').close(); time.sleep(600)"
    )
    command = [*PYRAMID, "evaluate", "--agents=me.py:f", "--deals=2", "--batch-size=1", "--jobs=2"]
    with subprocess.Popen(command) as parent:
        try:
            wait_until(lambda: len(list(Path().glob("*.busy"))) == 2, 400)
            children = psutil.Process(parent.pid).children(recursive=True)
        finally:
            parent.kill()
        try:
            wait_until(lambda: not any(map(is_alive, children)), 30)
        finally:
            for child in filter(is_alive, children):
                child.kill()


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has a console with such a mode")
@pytest.mark.parametrize(
    "code",
    [
        "import pyramid_env; pyramid_env.render_text(pyramid_env.Game().view())",
        "from pyramid_agents.cli import main; main(['--version'])",
    ],
)
def test_the_classic_console_is_told_to_obey_ansi_codes(code):
    Path("mode.py").write_text(
        "import ctypes, msvcrt, sys\n"
        "def obeys():\n"
        "    console, mode = ctypes.c_void_p(msvcrt.get_osfhandle(1)), ctypes.c_ulong()\n"
        "    assert ctypes.windll.kernel32.GetConsoleMode(console, ctypes.byref(mode))\n"
        "    return bool(mode.value & 4)  # ENABLE_VIRTUAL_TERMINAL_PROCESSING\n"
        f"{code}\n"
        "open('obeys', 'w').write(str(obeys()))"
    )
    subprocess.run([sys.executable, "mode.py"], creationflags=subprocess.CREATE_NO_WINDOW)
    assert Path("obeys").read_text() == "True"
