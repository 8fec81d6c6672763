"""The Jinja environment for HTML templates."""

from jinja2 import Environment, PackageLoader, StrictUndefined


def create_template_environment(package: str, directory: str = "templates") -> Environment:
    """Return an environment for the templates in ``directory`` of ``package``.

    It escapes all values, rejects undefined names, and has a ``number`` filter that adds thousands separators.
    """
    environment = Environment(
        loader=PackageLoader(package, directory),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = "{:,}".format
    return environment
