"""The pages and the JSON API. Each route parses, calls `Library`, and shows the result."""

from workbench.web.app import create_app
from workbench.web.server import Server

__all__ = ["Server", "create_app"]
