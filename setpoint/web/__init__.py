"""The what-if page and the HTTP API."""

from setpoint.web.app import create_app
from setpoint.web.serving import serve

__all__ = ["create_app", "serve"]
