"""The real node, fed by a driver that has only a raw IMU."""

import subprocess
import sys

import numpy as np
import pytest
from geometry_msgs.msg import WrenchStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Bool

from helpers import walks
from helpers.ros import Probe
from locomotion_core.rotations import up_vector
from node_runtime.messages import EVERY_CHANGE, nanoseconds, set_stamp


@pytest.fixture
def probe():
    with Probe() as probe:
        command = [sys.executable, "-m", "state_estimator.state_estimator_node"]
        node = subprocess.Popen(command, env=probe.environment)
        yield probe
        node.terminate()
        assert node.wait() == 0


def raw_imu(sample):
    imu = Imu(orientation_covariance=[-1.0] + 8 * [0.0])
    spin, push = imu.angular_velocity, imu.linear_acceleration
    spin.x, spin.y, spin.z = sample.angular_velocity
    push.x, push.y, push.z = sample.linear_acceleration
    set_stamp(imu.header.stamp, sample.stamp)
    return imu


def test_a_raw_imu_gets_an_orientation_and_the_robot_an_odometry(probe):
    walk = walks.walk("n1")
    imus = probe.node.create_publisher(Imu, "imu/data_raw", 100)
    joints = probe.node.create_publisher(JointState, "joint_states", 100)
    oriented, odometry = probe.collect(Imu, "imu/data"), probe.collect(Odometry, "odom")
    forces = probe.collect(WrenchStamped, "estimated_force/left")
    contacts = probe.collect(Bool, "estimated_contact/left", EVERY_CHANGE)
    probe.wait_for(lambda: imus.publish(raw_imu(walk.samples[0])) or oriented)
    for tick, (sample, effort) in enumerate(zip(walk.samples[:2001], walk.efforts, strict=False)):
        arrays = sample.position, sample.velocity, effort
        position, velocity, effort = (array[::-1].tolist() for array in arrays)
        names = list(walk.robot.joints)[::-1]
        message = JointState(name=names, position=position, velocity=velocity, effort=effort)
        set_stamp(message.header.stamp, sample.stamp)
        joints.publish(message)
        imus.publish(raw_imu(sample))
        if tick % 50 == 0:
            probe.wait_for(lambda s=sample: nanoseconds(oriented[-1].header.stamp) == s.stamp)
    probe.wait_for(lambda: odometry and nanoseconds(odometry[-1].header.stamp) == 2 * 10**9)

    true, last, turn = walk.states[2000], odometry[-1], oriented[-1].orientation
    up = up_vector((turn.x, turn.y, turn.z, turn.w))
    assert up == pytest.approx(up_vector(true.orientation), abs=0.03)
    assert oriented[-1].orientation_covariance[0] > 0
    assert (last.header.frame_id, last.child_frame_id) == ("odom", "base_link")
    assert last.pose.pose.position.x == pytest.approx(true.base_position[0], abs=0.05)
    assert last.pose.pose.position.z == pytest.approx(true.base_position[2], abs=0.05)
    assert last.twist.twist.linear.x == pytest.approx(true.linear_velocity[0], abs=0.1)
    for covariance in last.pose.covariance, last.twist.covariance:
        assert np.linalg.eigvalsh(np.reshape(covariance, (6, 6))).min() > 0
    assert max(force.wrench.force.z for force in forces) > walk.robot.weight
    assert {contact.data for contact in contacts} == {True, False}
    heard = probe.node.get_subscriber_names_and_types_by_node("state_estimator_node", "/")
    assert {topic for topic, _ in heard} == {"/joint_states", "/imu/data_raw", "/policy/velocity"}
