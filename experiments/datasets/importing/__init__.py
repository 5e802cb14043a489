"""Bringing in responses that were collected elsewhere.

    read_survey -> widen -> match_columns -> records -> Plan -> store

Only the last step writes, so a `Plan` is also a preview of what would be stored and skipped.
"""

from .history import undo
from .mapping import ColumnMap, read_map
from .plan import Plan
from .planning import plan_import
from .storing import store

__all__ = ["ColumnMap", "Plan", "plan_import", "read_map", "store", "undo"]
