# Two cameras on one copy of the models: /hat_tracker/front/tracks and /hat_tracker/rear/tracks.
/**:
  ros__parameters:
    cameras:
      names: [front, rear]
      image: [/front/color/image_raw, /rear/image_raw]
      depth: [/front/aligned_depth_to_color/image_raw, ""]  # the rear one has none
