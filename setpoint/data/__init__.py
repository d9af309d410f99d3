"""A plant's tables, read into clean columns of numbers."""

from setpoint.data.history.screening import load_history
from setpoint.data.history.table import History
from setpoint.data.orders import Order, OrderBook, read_orders
from setpoint.data.rows import Rows, read_rows
from setpoint.data.sources import TableSource

__all__ = ["History", "Order", "OrderBook", "Rows", "TableSource", "load_history", "read_orders", "read_rows"]
