# docker build --tag hat_tracker_ros .
# docker run --rm --network host --ipc host hat_tracker_ros image:=/camera/image_raw
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base
SHELL ["/bin/bash", "-c"]

RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        python3-dev python3-venv "ros-${ROS_DISTRO}-vision-msgs" \
    && rm -rf /var/lib/apt/lists/*

COPY . /workspace/src/hat_tracker_ros
# This also exports the default models, so the container needs no internet.
RUN source "/opt/ros/${ROS_DISTRO}/setup.bash" \
    && PIP_NO_CACHE_DIR=1 /workspace/src/hat_tracker_ros/scripts/install

ENTRYPOINT ["/bin/bash", "-c", "source /workspace/install/setup.bash && exec ros2 launch hat_tracker_ros tracker.launch.py \"$@\"", "--"]
STOPSIGNAL SIGINT
