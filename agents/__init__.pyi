"""The public names. Each loads on first use."""

from ._support.storage import StorageError as StorageError
from .evaluation.charts import chart_png as chart_png
from .evaluation.evaluate import evaluate as evaluate
from .evaluation.hindsight import Mistake as Mistake
from .evaluation.hindsight import find_mistake as find_mistake
from .evaluation.reports import markdown as markdown
from .evaluation.reports import per_deal_csv as per_deal_csv
from .evaluation.reports import terminal_table as terminal_table
from .evaluation.result_file import load_result as load_result
from .evaluation.result_file import save_result as save_result
from .evaluation.results import Result as Result
from .learning.encoder import RankEncoder as RankEncoder
from .learning.inputs.facts import features_of as features_of
from .learning.training import train as train
from .planner import Planner as Planner
from .play.episodes import Episode as Episode
from .play.episodes import load_episode as load_episode
from .play.episodes import play_episode as play_episode
from .play.rollout import AgentError as AgentError
from .play.solving import solve_many as solve_many
from .protocol import Agent as Agent
from .protocol import ChoosingAgent as ChoosingAgent
from .protocol import StatefulAgent as StatefulAgent
from .registry import load_agent as load_agent
from .sb3.agent import SB3Agent as SB3Agent
from .sb3.vec_env import PyramidVecEnv as PyramidVecEnv
