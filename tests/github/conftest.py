from support.github_container import container
from support.github_project import model, repository
from support.github_server import github
from support.wire_server import wire

__all__ = ["container", "github", "model", "repository", "wire"]
