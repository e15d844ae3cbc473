"""The lifecycle: configure loads the models, activate subscribes."""

import contextlib
import gc
import itertools
import math
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from std_srvs.srv import Trigger

from hat_tracker_ros.config_file import NODE_NAME
from hat_tracker_ros.errors import FrameError, InputError, last_line
from hat_tracker_ros.node.diagnostics import Diagnostics
from hat_tracker_ros.node.health import Report
from hat_tracker_ros.node.outputs import Outputs, message_package
from hat_tracker_ros.node.parameters import Parameters
from hat_tracker_ros.node.requests import guard_services
from hat_tracker_ros.node.session import Session
from hat_tracker_ros.node.target_outputs import TargetOutputs

_SLOW_START_SECONDS = 8.0


class TrackerNode(LifecycleNode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(NODE_NAME, automatically_declare_parameters_from_overrides=True)
        self.settings = Parameters(self)
        self.latest_notice = "starting"  # the library's, such as of a download
        self.has_hung_worker = self._is_shut_down = False
        self._ids = itertools.count(1)  # outlives every session, so that no ID comes twice
        self._session: Session | None = None
        self._failure: str | None = None
        self._loading_since: float | None = None
        self._outputs: dict[str, Outputs] = {}  # by camera
        with contextlib.suppress(InputError):  # configure reports it
            self._advertise(self.settings.config().cameras.names)
        self.create_service(Trigger, "~/reset", self._on_reset)
        self._target_outputs = TargetOutputs(self)
        self.create_service(
            import_module("hat_tracker_ros.srv").Follow, "~/follow", self._on_follow
        )
        point = message_package("geometry_msgs").PointStamped
        self.create_subscription(point, "~/clicked_point", self._on_click, 10)
        guard_services(self)
        self._diagnostics = Diagnostics(self, self._reports)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._failure, self._loading_since = None, time.monotonic()
        try:
            config = self.settings.config()
            self._advertise(config.cameras.names)
            self._session = Session(self, config, self._outputs, self._target_outputs, self._ids)
        except Exception as error:  # rclpy would swallow it without a word
            self._failure = str(error) if isinstance(error, InputError) else last_line(repr(error))
            self.get_logger().error(self._failure)
            return TransitionCallbackReturn.FAILURE
        finally:
            self._loading_since = None
        self.settings.user = self._session.adjust
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._session is not None
        self._session.activate()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._session is not None
        self._session.deactivate()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState | None = None) -> TransitionCallbackReturn:
        session, self._session, self.settings.user = self._session, None, None
        if session and not session.close():
            self.has_hung_worker = True
        del session
        gc.collect()  # it and its worker refer to each other, and hold the models and their threads
        return TransitionCallbackReturn.SUCCESS

    def on_error(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.end_tracks()
        return self.on_cleanup()

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._is_shut_down = True
        return self.on_error(state)

    def end_tracks(self) -> None:
        if self._session:
            self._session.deactivate()

    @property
    def idle_seconds(self) -> float:
        return self._session.idle_seconds if self._session else math.inf

    def destroy_node(self) -> None:
        self._diagnostics.stop()
        self.on_cleanup()
        super().destroy_node()

    def _advertise(self, cameras: tuple[str, ...]) -> None:
        """Before the models load, so that subscribers have matched by the first frame."""
        for name in self._outputs.keys() - cameras:
            self._outputs.pop(name).close()
        self._outputs |= {
            name: Outputs(self, name) for name in cameras if name not in self._outputs
        }

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._session:
            self._session.reset()
        response.success, response.message = True, "all tracks have ended, and nobody is followed"
        return response

    def _on_follow(self, request: Any, response: Any) -> Any:
        response.success, response.id, response.message = self._follow(Session.follow, request)
        return response

    def _on_click(self, clicked: Any) -> None:
        self._follow(Session.follow_point, clicked)

    def _follow(
        self, act: Callable[[Session, Any], tuple[int, str]], asked: Any
    ) -> tuple[bool, int, str]:
        try:
            if not self._session:
                raise InputError(self._explain_idleness().message)
            track_id, message = act(self._session, asked)
        except (InputError, FrameError) as error:
            self.get_logger().warning(f"cannot follow: {error}")
            return False, 0, str(error)
        self.get_logger().info(message)
        return True, track_id, message

    def _reports(self) -> dict[str, Report]:
        session = self._session
        return (session and session.reports()) or {"": self._explain_idleness()}

    def _explain_idleness(self) -> Report:
        session, since = self._session, self._loading_since
        if self._is_shut_down:
            return Report("WARN", "shut down; only a restart tracks again", {})
        if since is not None:
            waited = time.monotonic() - since
            if waited < _SLOW_START_SECONDS:
                return Report("OK", "loading the models", {})
            advice = "wait; `hat-tracker prepare` does this ahead of time"
            return Report("WARN", f"loading for {waited:.0f} s: {self.latest_notice}; {advice}", {})
        step = "activate" if session else "configure"
        advice = f"ros2 lifecycle set {self.get_fully_qualified_name()} {step}"
        if self._failure:
            return Report("ERROR", f"configure failed ({self._failure}); next: {advice}", {})
        return Report("WARN", f"not tracking; next: {advice}", {})
