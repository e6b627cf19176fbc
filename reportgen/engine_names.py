"""Apart from the config, so that the commands' help loads no library."""

from typing import Literal, get_args

EngineName = Literal["memory", "duckdb", "spark"]
ENGINE_NAMES: tuple[EngineName, ...] = get_args(EngineName)
