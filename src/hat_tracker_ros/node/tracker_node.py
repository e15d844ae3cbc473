"""The lifecycle: configure loads the models, activate subscribes."""

import itertools

from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from hat_tracker_ros.config_file import NODE_NAME
from hat_tracker_ros.errors import InputError, last_line
from hat_tracker_ros.msg import TrackArray
from hat_tracker_ros.node.diagnostics import Diagnostics
from hat_tracker_ros.node.health import Report
from hat_tracker_ros.node.parameters import Parameters
from hat_tracker_ros.node.session import Session
from hat_tracker_ros.pipeline import Pipeline
from vision_msgs.msg import Detection2DArray

_DIAGNOSTICS_SECONDS = 1.0
_OUTPUT_DEPTH = 10


class TrackerNode(LifecycleNode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(NODE_NAME, automatically_declare_parameters_from_overrides=True)
        self.settings = Parameters(self)
        self._ids = itertools.count(1)  # outlives every pipeline, so that no ID comes twice
        self._pipeline: Pipeline | None = None
        self._session: Session | None = None
        self._failure: str | None = None
        self._tracks = self.create_publisher(Detection2DArray, "~/tracks", _OUTPUT_DEPTH)
        self._states = self.create_publisher(TrackArray, "~/track_states", _OUTPUT_DEPTH)
        self._diagnostics = Diagnostics(self)
        # A steady clock keeps the node talking while simulated time stands still.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_DIAGNOSTICS_SECONDS, self._publish_diagnostics, clock=steady)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            self._pipeline = Pipeline(self.settings.config(), id_source=self._ids)
        except Exception as error:  # rclpy would swallow it without a word
            self._failure = str(error) if isinstance(error, InputError) else last_line(repr(error))
            self.get_logger().error(self._failure)
            return TransitionCallbackReturn.FAILURE
        self._failure = None
        self.settings.locked = True
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._pipeline is not None
        self._session = Session(self, self._pipeline, self._tracks, self._states)
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop_tracking()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop_tracking()
        self._pipeline = None
        self.settings.locked = False
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    def stop_tracking(self) -> None:
        if self._session:
            self._session.close()
            self._session = None

    def _publish_diagnostics(self) -> None:
        if self._session:
            report = self._session.report()
        elif self._failure:
            report = Report("ERROR", f"configure failed: {self._failure}", {})
        else:
            step = "activate" if self._pipeline else "configure"
            advice = f"ros2 lifecycle set {self.get_fully_qualified_name()} {step}"
            report = Report("WARN", f"not tracking; next: {advice}", {})
        self._diagnostics.publish(report)
