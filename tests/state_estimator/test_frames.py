"""The published frames, chained as tf would chain them, against the simulator's truth."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from helpers import walks
from locomotion_core.rotations import multiply, yaw
from node_runtime.messages import nanoseconds
from state_estimator.frames import transforms


def pose(message):
    shift, turn = message.transform.translation, message.transform.rotation
    quaternion = turn.x, turn.y, turn.z, turn.w
    return np.array([shift.x, shift.y, shift.z]), Rotation.from_quat(quaternion)


@pytest.mark.parametrize("robot", ["n1", "cassie"])
def test_the_footprint_is_between_the_feet_on_a_floor_at_zero(robot):
    walk = walks.walk(robot)
    for estimate in walks.live_estimates(walk)[30::7]:
        messages = transforms(estimate, walk.robot)
        assert [(m.header.frame_id, m.child_frame_id) for m in messages] == [
            ("odom", "base_link"),
            ("base_link", "base_footprint"),
        ]
        assert {nanoseconds(m.header.stamp) for m in messages} == {estimate.stamp}
        (base, turn), (below, _) = map(pose, messages)
        state = walk.states[estimate.stamp // 1_000_000 - 5]
        assert base.tolist() == estimate.position
        true = state.foot_position.mean(axis=0) - state.base_position
        assert turn.apply(below)[:2] == pytest.approx(true[:2], abs=0.03)
        assert (base + turn.apply(below))[2] == pytest.approx(0, abs=0.05)


def test_the_footprint_is_level_and_faces_as_the_base_does():
    walk = walks.walk("n1", seconds=0.6)
    estimate = walks.live_estimates(walk)[-1]
    for heading in np.linspace(-3, 3, 7):
        tipped = Rotation.from_euler("xyz", (0.3, -0.2, heading)).as_quat().tolist()
        turned = estimate._replace(orientation=multiply(tipped, estimate.orientation))
        (_, turn), (_, level) = map(pose, transforms(turned, walk.robot))
        assert (turn * level).as_rotvec() == pytest.approx((0, 0, yaw(turned.orientation)))


def test_a_link_that_is_called_base_footprint_keeps_its_parent():
    walk = walks.walk("n1", seconds=0.6)
    base, *rest = walk.robot.links
    links = base.model_copy(update={"name": "base_footprint"}), *rest
    (message,) = transforms(
        walks.live_estimates(walk)[-1], walk.robot.model_copy(update={"links": links})
    )
    assert (message.header.frame_id, message.child_frame_id) == ("odom", "base_footprint")
