"""The one setting that says where the book is published, and the links that follow from it."""

import os
import re
from urllib.parse import quote

# Colab and Binder open only what is in a repository, so the Pages workflow pushes the course here.
COURSE_BRANCH = "generated-course"
_GITHUB = "https://github.com/"


def repository() -> str:
    """Return the address in ``SWARMSVM_REPOSITORY``, or an empty string if it is not set."""
    address = os.environ.get("SWARMSVM_REPOSITORY", "").removesuffix("/").removesuffix(".git")
    if address and not re.fullmatch(re.escape(_GITHUB) + r"[\w-]+/[\w.-]+", address, re.ASCII):
        raise ValueError(f"SWARMSVM_REPOSITORY must be {_GITHUB}OWNER/NAME, not {address!r}")
    return address


def site() -> str:
    """Return where GitHub Pages serves the repository's site, or an empty string."""
    if not repository():
        return ""
    owner, name = repository().removeprefix(_GITHUB).split("/")
    host = f"{owner.lower()}.github.io"
    return f"https://{host}" if name.lower() == host else f"https://{host}/{name}"


def launch_links(notebook: str) -> dict[str, str]:
    """Return the addresses that open one of the course's notebooks in Colab and in Binder."""
    if not repository():
        return {}
    name, path = repository().removeprefix(_GITHUB), quote(notebook)
    return {
        "Colab": f"https://colab.research.google.com/github/{name}/blob/{COURSE_BRANCH}/{path}",
        "Binder": f"https://mybinder.org/v2/gh/{name}/{COURSE_BRANCH}?labpath={path}",
    }
