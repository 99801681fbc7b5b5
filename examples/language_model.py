"""Score a language model on an OpenAI-compatible server, such as vLLM, Ollama or llama.cpp.

python examples/language_model.py --base-url http://HOST:PORT/v1 --model NAME --log answers.jsonl
"""

import os
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import rich
import tyro
from openai import BadRequestError, DefaultHttpxClient, OpenAI

from pyramid_agents import TextAgent, evaluate, save_result, terminal_table

# Any other reason, such as `error`, `abort` or `content_filter`, is the server's doing.
MODELS_OWN_ENDS = (None, "stop", "length", "eos", "eos_token", "end_turn", "tool_calls")
# These refuse the option itself. A message about its value may name both options too.
NO_MAX_TOKENS = re.compile(
    r"(unsupported|unknown|unrecognized) (parameter|field|request argument)[a-z ]*\W+max_tokens"
    r"|max_tokens\W+is (not |un)supported|use\W+max_completion_tokens",
    re.IGNORECASE,
)
CUT_OFF = "output limit was reached"
NEVER_ENDS = "<think>"  # For a cut-off answer: no move is read from unfinished reasoning.


@dataclass(frozen=True)
class Config:
    """Score a model beside greedy and optimal. Any key is read from OPENAI_API_KEY."""

    base_url: str
    """The server's address, which usually ends in /v1."""
    model: str
    """The model's name on that server."""
    rules: str = "mini"
    """A game that is small enough for optimal, such as mini or small."""
    deals: int = 100
    split: str = "test"
    """Tune prompts and settings on validation deals."""
    max_tokens: int = 4096
    """For each answer, with its reasoning."""
    temperature: float = 0.0
    """A model that refuses 0 gets its own default."""
    at_once: int = 8
    """How many requests are under way together."""
    retries: int = 5
    """For each request that the server fails."""
    log: Path | None = None
    """Append each prompt and answer here as it arrives, as JSON Lines."""
    resume: bool = False
    """Take the answers that the log holds, and ask only for the rest."""
    json: Path | None = None
    """Write the result here, for `pyramid evaluate --load`."""


def expose_failure(response: Any) -> None:
    """Gateways may send a failure as a 200. As a 502, the client tries it again or raises it."""
    if response.status_code == 200:
        response.read()
        try:
            reply = response.json()
            choice = reply["choices"][0]
            failed = reply.get("error") or choice.get("error") or choice["message"] is None
            failed = failed or choice.get("finish_reason") not in MODELS_OWN_ENDS
        except (ValueError, LookupError, TypeError):
            failed = True
        response.status_code = 502 if failed else 200


class Server:
    """A `complete` for `TextAgent`."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.client = OpenAI(
            base_url=config.base_url,
            api_key=os.environ.get("OPENAI_API_KEY") or "none",  # It wants one, needed or not.
            max_retries=config.retries,
            http_client=DefaultHttpxClient(event_hooks={"response": [expose_failure]}),
        )
        self.options: Any = {"max_tokens": config.max_tokens, "temperature": config.temperature}

    def __call__(self, prompts: list[str]) -> Iterator[tuple[int, str]]:
        """Answers come as they arrive, so that a slow one keeps no other out of the log."""
        pool = ThreadPoolExecutor(self.config.at_once)
        waiting = {pool.submit(self.ask, prompt): index for index, prompt in enumerate(prompts)}
        try:
            for request in as_completed(waiting):
                yield waiting.pop(request), request.result()
        except (Exception, KeyboardInterrupt):  # Those that are under way will be paid for.
            for request in as_completed([each for each in waiting if not each.cancel()]):
                if not request.exception():
                    yield waiting[request], request.result()
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def ask(self, prompt: str) -> str:
        options = self.options
        try:
            choice = self.client.chat.completions.create(
                model=self.config.model, messages=[{"role": "user", "content": prompt}], **options
            ).choices[0]
        except BadRequestError as error:
            if CUT_OFF in error.message:
                return NEVER_ENDS
            if (others := without_refused(options, error.message)) == options:
                raise
            if self.options is options:  # Or another request has seen to it.
                self.options = others
                print(f"The server refuses {options}, so it gets {others}.", file=sys.stderr)
            return self.ask(prompt)
        text = choice.message.content or ""
        if isinstance(text, list):
            text = "".join(chunk["text"] for chunk in text if chunk["type"] == "text")
        return text + NEVER_ENDS if choice.finish_reason == "length" else text


def without_refused(options: dict[str, Any], message: str) -> dict[str, Any]:
    others = dict(options)
    # Not for a limit that is only too high, since some servers ignore the other name.
    if "max_tokens" in options and NO_MAX_TOKENS.search(message):
        others["max_completion_tokens"] = others.pop("max_tokens")
    if options.get("temperature") == 0 and "temperature" in message.lower():
        del others["temperature"]
    return others


def main(config: Config) -> int:
    if not config.base_url.startswith(("http://", "https://")):
        raise ValueError("--base-url must start with http:// or https://")
    if config.log and config.json and config.log.resolve() == config.json.resolve():
        raise ValueError("--log and --json must be two files")
    server = Server(config)
    settings = {"model": config.model} | server.options
    model = TextAgent(server, config.rules, config.log, resume=config.resume, settings=settings)
    if config.json:  # Fail now, and not after the last answer.
        config.json.expanduser().parent.mkdir(parents=True, exist_ok=True)
        config.json.expanduser().open("a").close()
    result = evaluate(
        {"greedy": "greedy", "optimal": "optimal", "model": model},
        config.rules,
        config.deals,
        split=config.split,
        regret=True,
        on_illegal="lose",
    )
    rich.print(terminal_table(result))
    if config.json and not result.partial:  # Or it might replace a whole one.
        save_result(result, config.json)
    if result.partial and config.log:
        print("The log has every answer so far. Add --resume to go on.", file=sys.stderr)
    return int(result.partial)


if __name__ == "__main__":
    try:
        sys.exit(main(tyro.cli(Config)))
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
