"""Water-level sensors at underpasses: one case for each flooding, and one for each silence."""

from connector.sensors.standing import most_pressing
from connector.sensors.watch import Sensors

__all__ = ["Sensors", "most_pressing"]
