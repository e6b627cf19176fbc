"""`reportgen.log`: from a training script's arrays or model to a run folder."""

from reportgen.run_logging.function import log

__all__ = ["log"]
