"""Agents for Pyramid Solitaire, and the tools that train and compare them."""

from typing import TYPE_CHECKING

from pyramid_env.lazy import lazy_exports

if TYPE_CHECKING:
    from .api import evaluate
    from .episodes import Episode, load_episode, play_episode
    from .evaluation.chart import chart_png
    from .evaluation.hindsight import Mistake, find_mistake
    from .evaluation.result_file import load_result, save_result
    from .evaluation.results import Result
    from .evaluation.tables import markdown, per_deal_csv, terminal_table
    from .learning.encoder import RankEncoder
    from .learning.features import features_of
    from .learning.training import train
    from .learning.vec_env import PyramidVecEnv
    from .planner import Planner
    from .protocol import Agent, ChoosingAgent, StatefulAgent
    from .registry import load_agent
    from .rollout import AgentError
    from .sb3_agent import SB3Agent
    from .solving import solve_many
    from .storage import StorageError
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            ".api": ["evaluate"],
            ".episodes": ["Episode", "load_episode", "play_episode"],
            ".evaluation.chart": ["chart_png"],
            ".evaluation.hindsight": ["Mistake", "find_mistake"],
            ".evaluation.result_file": ["load_result", "save_result"],
            ".evaluation.results": ["Result"],
            ".rollout": ["AgentError"],
            ".evaluation.tables": ["markdown", "per_deal_csv", "terminal_table"],
            ".learning.encoder": ["RankEncoder"],
            ".learning.features": ["features_of"],
            ".learning.training": ["train"],
            ".learning.vec_env": ["PyramidVecEnv"],
            ".planner": ["Planner"],
            ".protocol": ["Agent", "ChoosingAgent", "StatefulAgent"],
            ".registry": ["load_agent"],
            ".sb3_agent": ["SB3Agent"],
            ".solving": ["solve_many"],
            ".storage": ["StorageError"],
        },
    )

__all__ = [
    "Agent",
    "AgentError",
    "ChoosingAgent",
    "Episode",
    "Mistake",
    "Planner",
    "PyramidVecEnv",
    "RankEncoder",
    "Result",
    "SB3Agent",
    "StatefulAgent",
    "StorageError",
    "chart_png",
    "evaluate",
    "features_of",
    "find_mistake",
    "load_agent",
    "load_episode",
    "load_result",
    "markdown",
    "per_deal_csv",
    "play_episode",
    "save_result",
    "solve_many",
    "terminal_table",
    "train",
]
