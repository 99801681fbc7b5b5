import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyramid_agents import StorageError, plot_curves
from pyramid_agents.cli.plot import main
from pyramid_agents.evaluation.curves.csv_reader import read_curve_csv


def read(folder, content, columns=None):
    path = folder / "mine.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_curve_csv(path, columns)[0]


@pytest.mark.parametrize(
    "content",
    [
        "steps,seconds,win_rate\n0,0.0,0.0\n2000,1.5,0.25\n",
        "\ufeffSteps;Seconds;Win_Rate\r\n0;0;0\r\n;;\r\n2.000;1,5;0,25\r\n;;\r\n",
        "sep=;\nWin rate;STEP\n0,0;0\n0,25;2\u202f000",
        "steps\tdurée\twin_rate\n0\t0\t0\n2000\t1\t25%\n".encode("utf-16"),
        "steps,durée,win_rate\r0,0,0\r2e3,1,.25\r".encode("cp1252"),
        "\n\n# seed 0\n steps , win_rate \n\n 0 , 0 \n 2000.0 , 2.5e-1 \n\n",
        ",steps,win_rate,loss\n0,0,0.0,\n1,1000,,0.7\n2,2000,0.25,0.6\n",
        '"steps","win_rate"\n"2,000","0.25"\n"0","0"\n',
        "steps,win_rate\n0,0\n500,NaN\n600,nan\n700,NA\nNA,#N/A\n900,<NA>\n2000,0.25\n",
        "steps   win_rate\n0       0.000\n2000.000    0.250\n",
        "steps,train_win_rate,win_rate\n0,0.5,0\n2000,0.75,0.25\n",
        "steps|win rate (%)\n0|0\n2000|25\n2000|25\n",
        "Steps and win_rate, seed 3\nlr,0.001\n\nsteps,win_rate\n0,0\n2000,0.25\n",
        "Lauf 3, lr 0,001;\n;\nsteps;win_rate\n0;0\n2000;0,25\n",
        "rollout/success_rate,time/total_timesteps,eval/success_rate\n"
        ",0,0.0\n0.5,1000,\n,2000,0.25\n0.75,2000,\n",
    ],
)
def test_a_curve_is_read_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == {0: 0, 2000: 0.25}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "has no rows"),
        ("0,0,0.1\n", "must name the columns steps and win_rate.*'0,0,0.1'"),
        ("steps,reward\n0,0.1", "must name the columns"),
        (
            "Run 3, seed 1\nWall time;Step;Value\n1,5;0;0,1",
            "its columns are 'Wall time', 'Step', 'Value'.*--columns STEPS,WINS",
        ),
        ("time/total_timesteps,rollout/success_rate\n0,0.1", "'rollout/success_rate'.*--columns"),
        ("0,0.1\nsteps,win_rate\n5,0.2", "line 1: it has numbers above the header"),
        ("steps,win_rate\n", "no win rates"),
        ("steps,win_rate,Win Rate\n0,0.1,0.2", "steps and win_rate, once each"),
        ("steps,train_win_rate\n0,0.1", "must name the columns"),
        ("steps,win_rate\n0,0.5\n\n10,34.2", "line 4: win_rate must be a share.*'34.2'"),
        ("steps,win_rate\n0,nan", "no win rates"),
        ("steps,win_rate\n0,inf", "line 2: win_rate"),
        ('#{"t_start": 1.5, "env_id": null}\nr,l,t\n0.5,40,0.1', "give the evaluations.npz"),
        ("steps,win_rate,rules\n0,0.1,mini\n9,0.2,small", "more than one set of rules"),
        ("steps,win_rate,rules\n0,0.1,tiny", "rules must be one of.*'tiny'"),
        ("steps,win_rate\n0,-0.1", "line 2: win_rate"),
        ("steps,win_rate\n1.5,0.1", "line 2: steps must be a whole number"),
        ("steps,win_rate\ninf,0.1", "line 2: steps"),
        ("steps,win_rate\n,0.1", "line 2: steps"),
        ("steps;win_rate\n2.000;25%", "thousands or decimals"),
        ("steps,win_rate\n2.000,0.25", "thousands or decimals"),
        ('steps,win_rate\n"1\n0",0.25', "line 3: steps"),
        ("steps,seconds,win_rate\n10,1,5,0,25", "line 2: it has 5 cells, and the header 3"),
        ("steps,seconds,win_rate\n10,1", "line 2: it has 2 cells"),
        ("steps,win_rate\n0,0\n10,0.2\n0,0\n12,0.3", "line 4: step 0 comes a second time"),
        ("steps,win_rate\n5,0.1\n5,0.2", "step 5 comes a second time"),
        (b"PK\x03\x04\x14\0\0\0\x08\0", "is not text"),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(StorageError, match=f"mine.csv.*{cause}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("Wall time,Step,Value\n9.5,0,0\n11.5,2000,0.25", ("step", "value")),
        ('"t","a - won__MAX","a - won"\n"0","1","0"\n"2000","1",".25"', ("t", "a - won")),
        ("_step,Step,won\n0,0,0\n1,2000,0.25", ("Step", "won")),
        ("steps,win_rate,held out (%)\n0,0.5,0\n2000,0.5,25", ("steps", "held out (%)")),
        ("steps,win_rate\n0,0\n2000,0.25", ("Step", "Value")),
    ],
)
def test_named_columns_come_before_the_usual_ones(tmp_path, content, columns):
    assert read(tmp_path, content, columns) == {0: 0, 2000: 0.25}


def test_named_columns_must_be_there_once(tmp_path):
    with pytest.raises(StorageError, match="columns t and lost, but its columns are 't', 'won'"):
        read(tmp_path, "t,won\n0,0.1", ("t", "lost"))
    with pytest.raises(StorageError, match="steps and won, once each"):
        read(tmp_path, "steps,win_rate,won,won\n0,0.1,0.2,0.3", ("steps", "won"))


@pytest.mark.parametrize("columns", ["ab", ("a",), ("a", ""), ("a", "A"), (0, 1), ("a", "b", "c")])
def test_columns_are_two_different_names(columns):
    with pytest.raises(ValueError, match="two different names"):
        plot_curves(["ppo"], columns=columns)


def test_named_and_usual_columns_share_a_figure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "named.csv").write_text('t,"lr 1, seed 2 - won"\n0,0.125\n9,0.25')
    (tmp_path / "usual.csv").write_text("steps,win_rate\n0,0.5\n9,0.75")
    runs = ["named.csv", "usual.csv"]
    figure = plot_curves(runs, rules="mini", deals=5, columns=("t", "lr 1, seed 2 - won"))
    rates = [list(line.get_ydata()) for line in figure.axes[0].lines]
    assert rates[:2] == [[0.125, 0.25], [0.5, 0.75]]
    assert main([*runs, "--rules=mini", "--deals=5", "--columns", "t, lr 1, seed 2 - won"]) == 0


@settings(max_examples=50)
@given(
    points=st.dictionaries(st.integers(0, 10**12), st.floats(0, 1), min_size=1, max_size=5),
    columns=st.permutations(["steps", "seconds", "win_rate"]),
    separator=st.sampled_from(",;\t| "),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    mark=st.sampled_from(".,"),
)
def test_what_a_csv_writer_saves_comes_back(tmp_path, points, columns, separator, encoding, mark):
    with (tmp_path / "c.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, columns, delimiter=separator)
        writer.writeheader()
        for steps, rate in points.items():
            writer.writerow(
                {"steps": steps, "seconds": 1, "win_rate": str(rate).replace(".", mark)}
            )
    assert read_curve_csv(tmp_path / "c.csv") == (points, None)


@pytest.mark.parametrize(
    ("text", "columns", "cause"),
    [
        ("steps win_rate loss\n0 0.2 0.9\n10  0.5", None, "2 cells, and the header 3"),
        (
            "time/total_timesteps,eval/success_rate,rollout/success_rate\n0,0.2,0.1",
            ("time/total_timesteps", "rollout/sucess_rate"),
            "must name the columns",
        ),
    ],
)
def test_another_column_is_never_read_in_place_of_the_win_rate(text, columns, cause, tmp_path):
    (tmp_path / "curve.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_curve_csv(tmp_path / "curve.csv", columns)
