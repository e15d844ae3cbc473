# Add these to your Nav2 parameters; docs/following.md explains them. They are not the tracker's.

# For the point-following tree, follow_point.xml.
planner_server:
  ros__parameters:
    GridBased:
      tolerance: 1.0  # the goal lies on a person, who is an obstacle

# For the Following Server.
following_server:
  ros__parameters:
    fixed_frame: odom  # the tracker's target_frame
    base_frame: base_link
    desired_distance: 1.5
    skip_orientation: true
    detection_timeout: 0.5  # seconds for which it drives on after the last pose
    transform_tolerance: 0.3
    search_by_rotating: true
    controller:
      use_collision_detection: false  # the server does not support it

# The same suits global_costmap. Add people_layer to `plugins`, before the inflation layer.
local_costmap:
  local_costmap:
    ros__parameters:
      people_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: footprints clearing
        footprints:
          topic: /hat_tracker/obstacles
          data_type: PointCloud2
          sensor_frame: base_link  # ranges count from here, and else from the origin of odom
          marking: true
          clearing: false
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0
          obstacle_max_range: 5.0
        clearing:
          topic: /hat_tracker/obstacles_clearing
          data_type: PointCloud2
          sensor_frame: base_link
          marking: false
          clearing: true
          min_obstacle_height: -1.0
          max_obstacle_height: 5.0
          raytrace_max_range: 6.0
