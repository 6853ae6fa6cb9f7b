"""The use cases, behind the one public class. Each module holds one group of `Library`'s methods.

Those modules import NumPy, Pydantic and the plugins only inside the methods that need them, so that
commands which only list things start quickly.
"""

from workbench.library.analysis import Analyzing
from workbench.library.emitters import Emitters
from workbench.library.evaluating import Evaluating
from workbench.library.maintenance import Maintaining
from workbench.library.models import Models
from workbench.library.queries import Querying
from workbench.library.recognizing import Recognizing
from workbench.library.review import Reviewing
from workbench.library.samples import Samples
from workbench.library.viewing import Viewing


class Library(
    Reviewing, Viewing, Emitters, Samples, Models, Recognizing, Querying, Analyzing, Evaluating, Maintaining
):
    """A library of radars: `with Library.open("radars.db") as library`. Threads may share one."""
