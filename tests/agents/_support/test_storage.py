"""Stored files under damage, and writing under a full disk."""

import errno
import json
import os
import shutil

import numpy as np
import pytest
import safetensors.torch
from helpers import DATA, mixed_observations
from hypothesis import given, settings
from hypothesis import strategies as st

from pyramid_agents import (
    Episode,
    StorageError,
    load_agent,
    load_episode,
    load_result,
    markdown,
    per_deal_csv,
)

STORED = DATA / "format-1"
OBSERVATIONS = mixed_observations("standard", 4)


def use_result(path):
    result = load_result(path)
    assert (
        markdown(result, why=True)
        and "".join(per_deal_csv(result)).count("\n") == len(result.deals) + 1
    )


def use_episode(path):
    episode = load_episode(path)
    assert len(episode.views()) == len(episode.actions) + 1


def use_weights(path):
    actions = load_agent(path).act(OBSERVATIONS)
    assert OBSERVATIONS["action_mask"][range(4), actions].all()


def use_config(path):
    shutil.copy(STORED / "ppo/best.safetensors", path.parent)
    use_weights(path.parent)


USERS = {
    "result.json": use_result,
    "../format-3/result.json": use_result,
    "episode.json": use_episode,
    "ppo/config.json": use_config,
    "ppo/best.safetensors": use_weights,
}
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 60)
    | st.integers()
    | st.floats()
    | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)


def edited(name, edit):
    """A stored file's bytes, with an edit to its JSON."""
    if name.endswith(".json"):
        document = json.loads((STORED / name).read_text())
        edit(document)
        return json.dumps(document).encode()
    with safetensors.safe_open(STORED / name, "pt") as file:
        document = json.loads(file.metadata()["pyramid-env"])
    edit(document)
    return safetensors.torch.save(
        safetensors.torch.load_file(STORED / name), {"pyramid-env": json.dumps(document)}
    )


def use(name, content, folder):
    path = folder / name.rpartition("/")[2]
    path.write_bytes(content)
    USERS[name](path)


@pytest.mark.parametrize("name", USERS)
def test_newer_truncated_and_wrong_files_are_refused_with_the_cause(name, tmp_path):
    whole = (STORED / name).read_bytes()
    use(name, whole, tmp_path)
    for content, cause in [
        (edited(name, lambda document: document.update(format=4)), "format 4, newer"),
        (
            edited(name, lambda document: document.update(kind="solutions")),
            "its kind is 'solutions'",
        ),
        (whole[: len(whole) // 2], "truncated"),
        (b"", "truncated"),
        (b"[" * 100_000, "truncated"),
    ]:
        with pytest.raises(StorageError, match=cause):
            use(name, content, tmp_path)


@pytest.mark.filterwarnings("ignore:.*was trained under")
@pytest.mark.parametrize("name", USERS)
@settings(max_examples=200)
@given(data=st.data())
def test_a_damaged_file_works_or_is_refused(name, tmp_path, data):
    def change_one_value(node):
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 3)):
            change_one_value(node[key])
        elif data.draw(st.integers(0, 4)):
            node[key] = data.draw(json_values)
        else:
            del node[key]

    content = edited(name, change_one_value)
    if data.draw(st.integers(0, 3)) == 0:
        whole = (STORED / name).read_bytes()
        at = data.draw(st.integers(0, len(whole)))
        content = (
            whole[:at]
            + data.draw(st.binary(max_size=4))
            + whole[at + data.draw(st.integers(0, 4)) :]
        )
    try:
        use(name, content, tmp_path)
    except StorageError as error:
        assert str(tmp_path) in str(error)


def test_a_full_disk_keeps_the_old_file_and_leaves_no_draft(cli, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "r.json").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    status, out, err = cli("evaluate", "--agents", "greedy", "--deals", 10, "--json", "r.json")
    assert status == 2 and "r.json: No space left" in err and "greedy" in out
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"r.json": "old"}


def test_a_read_only_folder_is_refused_before_the_work(cli, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(os, "mkdir", refuse)  # Permission bits do not bind root.
    status, out, err = cli("solve", "--json", "out/s.json")
    assert (status, out) == (2, "") and "cannot write out/s.json: Permission denied" in err


def test_an_episode_made_by_hand_opens_as_it_was_saved(tmp_path):
    episode = Episode("standard", np.array([45, 9]), deal=np.int64(0))
    episode.save(tmp_path / "e.json")
    assert load_episode(tmp_path / "e.json") == episode
