"""examples/language_model.py, with the real client and a server that the test starts."""

import json
import runpy
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from helpers import ROOT

from pyramid_agents import load_result

pytestmark = pytest.mark.slow

CUT_OFF = "Could not finish the message because max_tokens or model output limit was reached."


def reply(content, finish_reason="stop"):
    return 200, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}


def failure(status, message):
    return status, {"error": {"message": message}}


def first_move(request):
    return "Move: " + request["messages"][0]["content"].split("\n- ")[1].splitlines()[0]


class MockModel(BaseHTTPRequestHandler):
    """It plays the first legal move, unless the server's `quirk` has another reply."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.requests.append(request)
            number = len(self.server.requests)
        status, body = self.server.quirk(request, number) or reply(first_move(request))
        body = json.dumps(body).encode()
        self.send_response(status if self.path == "/v1/chat/completions" else 404)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", "")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), MockModel) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        server.lock, server.quirk = threading.Lock(), lambda request, number: None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def command(server, *arguments):
    usual = ["--model=mock", "--deals=12", "--at-once=3", "--log=log.jsonl", "--json=result.json"]
    example = ROOT / "examples/language_model.py"
    return [sys.executable, example, f"--base-url={server.url}", *usual, *arguments]


def run(server, *arguments):
    return subprocess.run(command(server, *arguments), capture_output=True, text=True, timeout=300)


def logged():
    return [*map(json.loads, Path("log.jsonl").read_text().splitlines())]


def test_a_fussy_server_that_fails_now_and_then_costs_the_model_nothing(server):
    failures = {
        10: failure(503, "busy"),
        15: failure(200, "no provider"),
        20: (200, {"choices": []}),
        25: reply("Move: pass", "error"),
    }

    def quirk(request, number):
        if "max_tokens" in request:
            return failure(400, "Unsupported parameter: 'max_tokens'.")
        if "temperature" in request:
            return failure(400, "'temperature' does not support 0 with this model.")
        chunks = [{"type": "thinking", "thinking": "Move: pass"}]
        chunks += [{"type": "text", "text": text} for text in first_move(request).partition(":")]
        return failures.get(number, reply(chunks))

    server.quirk = quirk
    done = run(server)
    assert done.returncode == 0, done.stderr
    assert all(word in done.stdout for word in ("greedy", "optimal", "forfeits", "regret"))
    score = load_result("result.json")["model"]
    assert score.wins > 0 and score.forfeits == 0 and score.regret > 0
    assert not any(line["refusal"] for line in logged())
    taken = [each for each in server.requests if not {"max_tokens", "temperature"} & each.keys()]
    assert len(taken) == len(logged()) + len(failures)
    assert {each["max_completion_tokens"] for each in taken} == {4096}


@pytest.mark.parametrize(
    "answer", [reply(None), reply("Move: draw", "length"), failure(400, CUT_OFF)]
)
def test_an_empty_or_cut_off_answer_is_unread(server, answer):
    server.quirk = lambda request, number: answer
    assert run(server).returncode == 0
    score = load_result("result.json")["model"]
    assert score.forfeits == score.unread == 12


@pytest.mark.parametrize("status", [200, 400, 404])
def test_a_servers_error_fails_the_model_and_stays_text(server, status):
    server.quirk = lambda request, number: failure(status, "max_tokens is too high \x1b[2J[bold]")
    done = run(server, "--retries=0")
    assert done.returncode == 1 and "model failed" in done.stdout and not logged()
    assert r"too high \x1b[2J[bold]" in " ".join(done.stdout.split())
    assert "\x1b" not in done.stdout + done.stderr
    assert all("max_tokens" in request for request in server.requests)


@pytest.mark.parametrize(
    ("message", "is_unknown"),
    [
        ("'max_tokens' is not supported with this model. Use 'max_completion_tokens'.", True),
        ("Unrecognized request argument supplied: max_tokens", True),
        ("'max_tokens' or 'max_completion_tokens' is too large: 4096.", False),
        ("max_tokens is too large: 4096. This model supports at most 2048 tokens.", False),
        ("max_completion_tokens is too large, and max_tokens of 4096 is not supported", False),
    ],
)
def test_a_limit_that_is_too_large_is_not_taken_for_an_unknown_option(message, is_unknown):
    without_refused = runpy.run_path(str(ROOT / "examples/language_model.py"))["without_refused"]
    name = "max_completion_tokens" if is_unknown else "max_tokens"
    assert without_refused({"max_tokens": 4096}, message) == {name: 4096}


def test_no_answer_is_paid_for_twice_after_a_failure_and_ctrl_c(server):
    def quirk(request, number):
        if number == 1:  # Later answers arrive before it fails.
            time.sleep(0.5)
            return failure(500, "down")
        if number == 20:  # It is still under way at Ctrl-C.
            time.sleep(0.5)
            stopped.send_signal(signal.SIGINT)
            time.sleep(0.5)
        return None

    server.quirk = quirk
    assert "--resume" in run(server, "--retries=0").stderr
    stopped = subprocess.Popen(command(server, "--resume"))
    assert stopped.wait(300) and len(logged()) == len(server.requests) - 1 >= 19
    assert run(server, "--resume").returncode == 0
    paid = len(server.requests) - 1
    assert run(server, "--log=whole.jsonl").returncode == 0
    assert paid == len(Path("whole.jsonl").read_text().splitlines())

    server.requests.clear()
    for other in ("--model=other", "--temperature=1"):
        assert "cannot resume from log.jsonl" in run(server, "--resume", other).stderr
    assert not server.requests


@pytest.mark.parametrize(
    ("argument", "cause"),
    [("--base-url=", "--base-url"), ("--json=.", "a directory"), ("--json=log.jsonl", "two files")],
)
def test_bad_arguments_are_refused_before_any_request(server, monkeypatch, argument, cause):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    done = run(server, argument)
    assert done.returncode and cause in done.stderr and not server.requests
