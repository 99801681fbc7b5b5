"""Remake the suite's anchors. Only a new protocol may change them."""

from pyramid_agents import save_result
from pyramid_agents.evaluation.suite.anchors import anchor_file, work_out_anchors
from pyramid_agents.evaluation.suite.protocol import GAMES

if __name__ == "__main__":
    for game in GAMES:
        for quick in (False, True):
            save_result(work_out_anchors(game, quick), anchor_file(game, quick))
