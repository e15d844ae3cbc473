# People in metres from a RealSense, with the driver's default names. Start that with
#   ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true enable_sync:=true
/**:
  ros__parameters:
    detector:
      classes: [person]
    cameras:
      image: [/camera/camera/color/image_raw]
      depth: [/camera/camera/aligned_depth_to_color/image_raw]
      camera_info: [/camera/camera/color/camera_info]
    depth:
      target_frame: ""  # odom, on a robot that moves
