"""`JaxPyramid`'s steps a second beside Pgx's 2048, each under `jit`, `vmap` and `scan`."""

from collections.abc import Callable
from typing import Any

import jax

from pyramid_env.jax import JaxPyramid

from .timing import Trial, hardware, race, seconds_of, use_one_core

BATCH, STEPS, REPEATS = 4096, 32, 9
WARM_UPS = 8  # Of so many steps each, after which games end at an even pace.


def replay(start: Any, step: Callable[..., Any], mask_of: Callable[[Any], Any]) -> Trial:
    """Random legal play is recorded and then timed. Each step's outputs go on to the next."""
    keys = jax.random.split(jax.random.key(0), (STEPS, BATCH))

    def record(outputs: Any, keys: Any) -> Any:
        actions = jax.random.categorical(keys[0], 100.0 * mask_of(outputs))
        return jax.vmap(step)(keys, outputs, actions), actions

    def play(outputs: Any, inputs: Any) -> Any:
        return jax.vmap(step)(inputs[0], outputs, inputs[1]), None

    for _ in range(WARM_UPS):
        start, _ = jax.lax.scan(record, start, keys)
    inputs = keys, jax.lax.scan(record, start, keys)[1]
    run = jax.jit(lambda start, inputs: jax.lax.scan(play, start, inputs)[0])
    return lambda: seconds_of(lambda: jax.block_until_ready(run(start, inputs))) / STEPS / BATCH


def ours(rules: str, method: str) -> Trial:
    env, keys = JaxPyramid(rules), jax.random.split(jax.random.key(1), BATCH)
    step = getattr(env, method)
    start = jax.jit(jax.vmap(lambda key: step(key, env.reset(key)[1], -1)))(keys)
    return replay(
        start,
        lambda key, outputs, action: step(key, outputs[1], action),
        lambda outputs: outputs[0]["action_mask"],
    )


def pgx_2048() -> Trial:
    import pgx  # It starts JAX's threads, which must come after `use_one_core`.

    env = pgx.make("2048")
    return replay(
        jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(1), BATCH)),
        lambda key, state, action: env.step(state, action, key),
        lambda state: state.legal_action_mask,
    )


if __name__ == "__main__":
    use_one_core()
    print(hardware(), jax.devices()[0].device_kind, sep="; ")
    trials = {
        f"`{method}`, `{rules}`": ours(rules, method)
        for rules in ("standard", "mini")
        for method in ("step_env", "step")
    }
    seconds = race(trials | {"Pgx's `2048`": pgx_2048()}, REPEATS)
    first = next(iter(seconds.values()))
    print("\n| Step | Steps/s | Time, beside the first |\n|---|--:|--:|")
    for name, each in seconds.items():
        print(f"| {name} | {1 / each:,.0f} | {each / first:.2f} |")
