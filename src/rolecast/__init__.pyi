# The public API. Type checkers read this file, and lazy_loader parses it at run time (relative imports only).
from .api.align import align as align
from .api.align_sentences import align_sentences as align_sentences
from .api.check import check as check
from .api.convert import convert as convert
from .api.corpora import open_run as open_run
from .api.corpora import read as read
from .api.corpora import write as write
from .api.demo import demo as demo
from .api.evaluate import evaluate as evaluate
from .api.fetch import fetch as fetch
from .api.info import info as info
from .api.label import label as label
from .api.label_text import label_text as label_text
from .api.retrain import retrain as retrain
from .api.review import review as review
from .api.search import search as search
from .api.train import train as train
from .api.transfer import transfer as transfer
from .api.translate import translate as translate
from .errors import RolecastError as RolecastError
from .model import Argument as Argument
from .model import Pair as Pair
from .model import Proposition as Proposition
from .model import Sentence as Sentence
from .model import Span as Span

__version__: str
