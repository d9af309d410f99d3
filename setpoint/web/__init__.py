"""The page, the workbench and the HTTP API."""

from setpoint.web.app import create_app, create_workbench
from setpoint.web.serving import serve

__all__ = ["create_app", "create_workbench", "serve"]
