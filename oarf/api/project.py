"""The object that ``oarf.load`` returns. Each subject's methods are in a module of their own."""

from oarf.api.deploying import Deploying
from oarf.api.hosting import Hosting
from oarf.api.learning import Learning
from oarf.api.simulating import Simulating


class Project(Learning, Simulating, Deploying, Hosting):
    """A shop file, with a method for each command."""
