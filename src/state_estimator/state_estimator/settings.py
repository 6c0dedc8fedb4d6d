"""The state estimator's parameters."""

from pydantic import Field

from locomotion_core.schema import Schema
from node_runtime.parameters import NodeSettings, Timing


class Frames(Schema):
    publish_tf: bool = Field(True, description="Publish the base and its footprint on tf")


class EstimatorSettings(NodeSettings, Timing, Frames):
    sim: str = Field("none", description="The simulator, as each has its own model of rotors")
