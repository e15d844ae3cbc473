# docker build --tag hat_tracker_ros .
# docker run --rm --network host --ipc host --user "$(id -u)" hat_tracker_ros image:=/camera/image_raw
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base
SHELL ["/bin/bash", "-c"]

RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        python3-dev python3-venv "ros-${ROS_DISTRO}-vision-msgs" \
    && rm -rf /var/lib/apt/lists/*

COPY . /workspace/src/hat_tracker_ros
# The models and ROS's logs go here, and any user may write them.
ENV HOME=/home/tracker
# For scripts/install. It also prepares the models, so the container needs no internet.
ARG INSTALL_ARGUMENTS=""
RUN mkdir -p "$HOME" \
    && source "/opt/ros/${ROS_DISTRO}/setup.bash" \
    && /workspace/src/hat_tracker_ros/scripts/install $INSTALL_ARGUMENTS \
    && chmod -R a+rwX "$HOME"

# Fast DDS's shared memory passes nothing between users, so this must be the camera driver's.
USER 1000
ENTRYPOINT ["/bin/bash", "-c", "source /workspace/install/setup.bash && exec ros2 launch hat_tracker_ros tracker.launch.py \"$@\"", "--"]
STOPSIGNAL SIGINT
